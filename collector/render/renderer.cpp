#include "collector/render/renderer.h"

#include <fmt/format.h>

#include <array>

namespace logchute {
namespace {

using namespace std::string_view_literals;

template <class Integer>
char* put_number(char* to, Integer value) {
  const fmt::format_int digits(value);
  return put(to, {digits.data(), digits.size()});
}

char* put_line_end(char* to, const record& item) {
  if ((item.header.flags & log_flag::crlf) != 0) *to++ = '\r';
  return store(to, '\n');
}

char* put_source(char* to, const record& item) {
  const record_details details = details_of(item);
  if (details.source_line == 0) return to;
  to = store(put(store(to, '['), details.short_source_file), ':');
  return put(put_number(to, details.source_line), "] "sv);
}

}  // namespace

char* renderer::put_prefix(char* to, const record& item, char** level_at) {
  to = time_.put_local(store(to, '['), item.header.time_ns, item.header.utc_offset);
  to = put(to, "] ["sv);
  if (!item.logger.empty()) to = put(put(to, item.logger), "] ["sv);
  if (level_at != nullptr) *level_at = to;
  to = put(put(to, name_of(item.header.level)), "] "sv);
  return item.extras.empty() ? to : put_source(to, item);
}

void renderer::render_text(const record& item, output& out) {
  if (style_ == format::text && item.has_line) {
    out.append(details_of(item).line);
    return;
  }
  const bool small = item.message.size() < output::large_piece;
  char* to = out.room(prefix_limit(item) + (small ? item.message.size() : 0));
  if (style_ == format::text) to = put_prefix(to, item);
  if (small) [[likely]] {
    to = put(to, item.message);
  } else {
    out.end_at(to);
    out.append(item.message);
    to = out.room(2);
  }
  out.end_at(put_line_end(to, item));
}

void renderer::render_json(const record& item, output& out) {
  const auto number = [&](std::string_view key, auto value) {
    out.end_at(put_number(put(out.room(48), key), value));
  };
  const auto string = [&](std::string_view key, std::string_view value) {
    out.append(key);
    strings_.append(value, out);
  };
  number(R"({"seq":)", item.seq);
  char* to = put(out.room(80), R"(,"time":")");
  to = time_.put_rfc3339(to, item.header.time_ns, item.header.utc_offset);
  out.end_at(put(put(to, R"(","level":")"), name_of(item.header.level)));
  string(R"(","logger":)", item.logger);
  number(R"(,"pid":)", item.header.pid);
  number(R"(,"thread":)", item.header.thread);
  if (!item.process.empty()) string(R"(,"process":)", item.process);
  if (item.lost != 0) number(R"(,"lost":)", item.lost);
  if (!item.extras.empty()) {
    if (const record_details details = details_of(item); details.source_line != 0) {
      string(R"(,"file":)", details.source_file);
      number(R"(,"line":)", details.source_line);
      string(R"(,"function":)", details.source_function);
    }
  }
  string(R"(,"message":)", item.message);
  out.append("}\n");
}

void renderer::render(const record& item, output& out) {
  if (style_ == format::json) {
    render_json(item, out);
  } else {
    render_text(item, out);
  }
}

void renderer::render_all(std::string_view bytes, output& out) {
  for (const entry item : entries(bytes)) render(decode(item), out);
}

}  // namespace logchute
