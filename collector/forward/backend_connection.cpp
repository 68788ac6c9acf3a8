#include "collector/forward/backend_connection.h"

#include <absl/strings/match.h>
#include <fmt/format.h>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "logchute/queue.h"

namespace logchute {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;
using std::chrono::steady_clock;

constexpr std::size_t largest_reply_head = 64 * KiB;
constexpr nanoseconds connect_timeout = 10s;
constexpr std::size_t longest_proxy_reason = 100;

std::string_view cure_for_proxy_status(unsigned status) {
  if (status == 401 || status == 407) {
    return "give the right USER:PASSWORD in the proxy's URL, as in http://USER:PASSWORD@HOST:PORT";
  }
  if (status == 403) return "ask for the proxy to allow this host and port";
  return status >= 500 ? "check that the backend is running, and that the proxy can reach it"
                       : "check that --forward-proxy names an HTTP proxy that allows CONNECT";
}

}  // namespace

struct backend_connection::reply_parser
    : boost::beast::http::response_parser<boost::beast::http::string_body> {};

backend_connection::backend_connection(const forward_options& options)
    : backend_(options.backend),
      proxy_(options.proxy),
      peer_(backend_.authority() + (proxy_ ? " through " + proxy_->label() : "")),
      timeout_(options.timeout),
      client_(
          {options.authorities_file, "--forward-ca", options.certificate_file, options.key_file}) {
  if (backend_.tls) client_.load_certificates();
}

http_reply backend_connection::exchange(std::string_view head, std::string_view body,
                                        std::uint64_t longest_reply) {
  if (client_.is_open() && (!is_timeout(receive(0ns)) || !input_.empty())) client_.close();
  if (!client_.is_open()) connect();
  error_code failure = client_.write(head, timeout_);
  if (!failure) failure = client_.write(body, timeout_);

  // A server that finds the request too large may answer without reading it.
  const auto deadline = steady_clock::now() + (failure ? 100ms : timeout_);
  std::optional<reply_parser> parser;
  error_code unread;
  do {
    parser.emplace().body_limit(longest_reply);
    unread = read_reply(*parser, deadline);
  } while (!unread && parser->get().result_int() / 100 == 1);

  // An error reply is usable even without its whole body. A success is not.
  auto& reply = parser->get();
  const bool too_long = unread == boost::beast::http::error::body_limit;
  if (unread && !too_long && !(parser->is_header_done() && reply.result_int() >= 300)) {
    fail(failure ? failure : unread);
  }
  // A proxy that cannot reach the backend may answer 500. From an OTLP backend, 500 would refuse
  // the records permanently. Only a backend's own errors are in JSON or protobuf.
  const std::string content_type(reply[boost::beast::http::field::content_type]);
  const bool is_from_backend =
      absl::StrContains(content_type, "json") || absl::StrContains(content_type, "protobuf");
  if (proxy_reads_requests() &&
      (reply.result_int() == 407 || (reply.result_int() >= 500 && !is_from_backend))) {
    fail_for_proxy(*parser);
  }
  // Some proxies close the connection after each reply without saying so.
  if (failure || unread || !parser->keep_alive() || proxy_reads_requests()) client_.close();
  if (too_long) reply.body() = {};
  return {reply.result_int(), content_type,
          std::string(reply[boost::beast::http::field::retry_after]), std::move(reply.body()),
          too_long};
}

void backend_connection::write(std::string_view bytes) {
  if (!client_.is_open()) connect();
  expect_silence(0ns);
  if (const error_code failure = client_.write(bytes, timeout_)) fail(failure);
}

// TCP resets a connection that is closed with bytes unread. So the peer has read everything if it
// is still connected a round trip after our last byte, and closes without a reset after we close.
void backend_connection::finish() {
  if (!client_.is_open()) return;
  expect_silence(2 * round_trip_);
  const error_code end = client_.shut_down(timeout_);
  if (!end) fail_for_answering();
  if (!is_closed_by_peer(end)) fail(end);
  client_.close();
}

void backend_connection::connect() {
  input_.clear();
  const address first = proxy_ ? proxy_->where : address{backend_.host, backend_.port};
  const std::string_view cure =
      proxy_ ? "; check that it is running, and check --forward-proxy" : "";
  if (const error_code failure = client_.resolve(first)) {
    throw error(fmt::format("cannot find {}: {}{}", proxy_ ? proxy_->label() : first.host,
                            failure.message(), cure));
  }
  if (const error_code failure = client_.connect(std::min(timeout_, connect_timeout))) {
    throw error(fmt::format("cannot reach {}: {}{}", proxy_ ? proxy_->label() : peer_,
                            failure.message(), cure));
  }
  round_trip_ = client_.round_trip();
  if (proxy_ && backend_.needs_tunnel()) open_tunnel();
  if (backend_.tls) start_tls();
}

void backend_connection::open_tunnel() {
  const auto start = steady_clock::now();
  reply_parser parser;
  parser.skip(true);  // read no body: after a success, the next bytes are the backend's
  error_code failure = client_.write(fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n",
                                                 backend_.authority(), proxy_->header()),
                                     timeout_);
  if (!failure) failure = read_reply(parser, start + timeout_);
  if (failure) fail(failure);
  if (parser.get().result_int() / 100 != 2) fail_for_proxy(parser);
  round_trip_ = steady_clock::now() - start;  // the proxy has connected to the backend meanwhile
  client_.set_tunnel_end(backend_.host);
}

void backend_connection::start_tls() {
  error_code failure;
  try {
    failure = client_.start_tls(peer_, timeout_);
  } catch (const error& untrusted) {
    fail(untrusted.what());
  }
  if (is_timeout(failure)) fail(failure);
  if (failure) {
    fail(fmt::format("cannot speak TLS with {}: {}; check that this port has TLS", peer_,
                     failure.message()));
  }
}

error_code backend_connection::receive(nanoseconds timeout) {
  std::span<char> space(read_buffer_);
  const error_code failure = client_.read_some(space, timeout);
  input_.append(space.data(), space.size());
  return failure;
}

void backend_connection::expect_silence(nanoseconds time) {
  if (const error_code failure = receive(time); failure && !is_timeout(failure)) fail(failure);
  if (!input_.empty()) fail_for_answering();
}

error_code backend_connection::read_reply(reply_parser& parser, steady_clock::time_point deadline) {
  parser.header_limit(largest_reply_head);
  for (error_code failure; !parser.is_done();) {
    if (!input_.empty()) {
      input_.erase(0, parser.put(boost::asio::buffer(input_), failure));
      if (!failure) continue;
      if (failure == boost::beast::http::error::body_limit) return failure;
      if (failure != boost::beast::http::error::need_more || input_.size() > largest_reply_head) {
        fail(fmt::format("cannot read the answer of {}: {}; check the scheme and the port", peer_,
                         failure.message()));
      }
    }
    const nanoseconds left = deadline - steady_clock::now();
    if (left <= 0ns) return timeout_error();
    failure = receive(left);
    if (is_closed_by_peer(failure) && parser.is_header_done()) parser.put_eof(failure);
    if (failure) return failure;
  }
  return {};
}

void backend_connection::fail(const std::string& message) {
  client_.close_and_unload_certificates();
  throw error(message);
}

void backend_connection::fail(error_code why) {
  if (is_closed_by_peer(why)) fail(peer_ + " closed the connection");
  if (is_timeout(why)) fail(peer_ + " has timed out; raise --forward-timeout if it is only slow");
  fail(fmt::format("lost {}: {}", peer_, why.message()));
}

void backend_connection::fail_for_proxy(const reply_parser& parser) {
  const auto& reply = parser.get();
  fail(fmt::format(
      "{} answered {} {} for {}; {}", proxy_->label(), reply.result_int(),
      proxy_->without_login(std::string(reply.reason())).substr(0, longest_proxy_reason),
      backend_.authority(), cure_for_proxy_status(reply.result_int())));
}

void backend_connection::fail_for_answering() {
  fail(peer_ + " has answered, which syslog never does; check the scheme and the port");
}

}  // namespace logchute
