#include "collector/forward/http_backend.h"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>

#include "collector/render/json.h"
#include "logchute/queue.h"
#include "shared/util/number.h"

namespace logchute {
namespace {

constexpr std::size_t longest_quote = 500;

// Returns the size limit for a reply. The limit leaves room for one error message per record, and
// each message may quote its record.
std::uint64_t longest_reply_to(std::string_view request) {
  return 4 * MiB + 2 * std::uint64_t{request.size()};
}

// `bytes` must be smaller than 4 GiB.
byte_buffer gzipped(std::string_view bytes) {
  constexpr int with_gzip_header = 16;
  constexpr int usual_memory = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + with_gzip_header, usual_memory,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_streamp)> closer(&stream, deflateEnd);
  byte_buffer packed;
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.avail_out = static_cast<uInt>(deflateBound(&stream, stream.avail_in));
  stream.next_out = reinterpret_cast<Bytef*>(packed.room(stream.avail_out));
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END) throw error("cannot compress a request");
  packed.end_at(reinterpret_cast<char*>(stream.next_out));
  return packed;
}

// Returns only the title of an HTML error page, or the whole text if there is no title.
std::string title_or_all(const std::string& text) {
  constexpr std::string_view tag = "<title>";
  const std::size_t at = text.find(tag);
  if (at == std::string::npos) return text;
  const std::size_t start = at + tag.size();
  return text.substr(start, text.find("</title>", start) - start);
}

std::string_view cure_for_status(unsigned status) {
  if (status == 401 || status == 403) return "; check --forward-auth-file or --forward-auth-env";
  if (status / 100 == 3) return "; redirections are not followed, so give the final URL";
  return status / 100 == 2 || status == 404 || status == 405 ? "; check the URL" : "";
}

}  // namespace

answer http_backend::send(std::span<const outgoing> records) {
  const auto too_large = [&](const outgoing& each) {
    return each.item.message.size() > options_.max_size;
  };
  if (std::ranges::any_of(records, too_large)) return over_the_limit(options_.max_size);
  body_.clear();
  encode(records);
  answer result =
      body_.size() > options_.max_size ? over_the_limit(options_.max_size) : deliver(records);
  if (body_.capacity() > 4 * MiB) std::string().swap(body_);
  return result;
}

http_reply http_backend::request(std::string_view method, const std::string& target,
                                 std::string_view content_type, std::string_view body) {
  credentials_ = read_credentials(options_);  // read each time, since a token may be renewed
  const byte_buffer packed = body.empty() ? byte_buffer() : gzipped(body);
  // The default port is left out: some proxies treat "example.org:443" as another site than
  // "example.org".
  std::string host = options_.backend.authority();
  if (options_.backend.port == (options_.backend.tls ? 443 : 80)) host.erase(host.rfind(':'));
  const bool for_proxy = link_.proxy_reads_requests();
  return link_.exchange(
      fmt::format("{} {} HTTP/1.1\r\nHost: {}\r\nUser-Agent: logchute/" LOGCHUTE_VERSION
                  "\r\nContent-Type: {}\r\n{}Content-Length: {}\r\n{}{}\r\n",
                  method, for_proxy ? "http://" + host + target : target, host, content_type,
                  body.empty() ? "" : "Content-Encoding: gzip\r\n", packed.size(),
                  credentials_.headers, for_proxy ? options_.proxy->header() : ""),
      packed.view(), longest_reply_to(body));
}

answer http_backend::failure(const http_reply& reply, send_result of_all,
                             const std::string& detail) const {
  const bool is_page = reply.content_type.starts_with("text/html");
  const std::string said = reply.too_long ? "the reply is too long to read"
                                          : quote(is_page ? title_or_all(detail) : detail);
  // Nothing in a reply says whether it comes from the proxy or from the backend.
  const bool may_be_proxy = link_.proxy_reads_requests();
  const bool denied = reply.status == 401 || reply.status == 403;
  return {
      .of_the_rest = of_all,
      .reason = fmt::format("{}{} answered {}{}{}{}{}", options_.backend.text(),
                            may_be_proxy ? " or " + options_.proxy->label() : "", reply.status,
                            said.empty() ? "" : ": ", said, cure_for_status(reply.status),
                            may_be_proxy && denied ? ", and the proxy's password and rules" : ""),
      .retry_after = parse_retry_after(reply.retry_after, std::chrono::system_clock::now())};
}

std::string http_backend::quote(const std::string& said) const {
  credentials known = credentials_;
  known.secrets.push_back(options_.backend.query);
  std::string text = known.hidden_in(options_.proxy ? options_.proxy->without_login(said) : said)
                         .substr(0, longest_quote);
  absl::RemoveExtraAsciiWhitespace(&text);
  return as_utf8(text);
}

std::chrono::nanoseconds parse_retry_after(const std::string& value,
                                           std::chrono::system_clock::time_point now) {
  absl::Duration wait;
  if (const auto seconds = to_number<std::int64_t>(value)) {
    wait = absl::Seconds(*seconds);
  } else if (absl::Time until; absl::ParseTime(
                 "%d %b %Y %H:%M:%S GMT", value.substr(value.find(',') + 1), &until, nullptr)) {
    wait = until - absl::FromChrono(now);
  }
  return absl::ToChronoNanoseconds(std::clamp(wait, absl::ZeroDuration(), absl::Hours(1)));
}

}  // namespace logchute
