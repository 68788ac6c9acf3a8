#include "collector/render/renderer.h"

#include <charconv>

#include "collector/render/json.h"
#include "shared/queue/writer_end.h"

namespace logchute {
namespace {

using namespace std::string_view_literals;

template <class Integer>
char* put_number(char* to, Integer value) {
  constexpr std::size_t most_digits = 20;
  return std::to_chars(to, to + most_digits, value).ptr;
}

template <std::size_t Size>
LOGCHUTE_ALWAYS_INLINE char* put_literal(char* to, const char (&text)[Size]) {
  return put(to, {text, Size - 1});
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

// Whether a record's extras (its optional parts) are valid, and add nothing to the default line.
LOGCHUTE_ALWAYS_INLINE bool has_no_source_or_line(std::string_view extras) {
  return detail::each_extra(extras, [](extra_tag tag, std::string_view) {
    return tag != extra_tag::source && tag != extra_tag::line;
  });
}

// If the record holds its own formatted line, this writes that line without decoding the rest.
// Otherwise it returns false.
LOGCHUTE_ALWAYS_INLINE bool render_finished_line(std::string_view extras, std::string_view text,
                                                 output& out) {
  std::optional<line_extra> line;
  if (!detail::check_extras(extras, text.size(), line) || !line) return false;
  out.append({text.data(), line->line_size});
  return true;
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
  out.end_at(style_ == format::text ? put_line_end(to, item) : store(to, '\n'));
}

void append_json_death(const record_details& details, output& out) {
  const auto& death = details.death;
  if (!death || death->known == death_extra::kind::unknown) return;
  out.append(R"(,"died":{)");
  if (death->known == death_extra::kind::signal) {
    append_json_member({"signal", field_type::string, cause_of(*death)}, out);
  } else {
    out.append(R"("exit_code":)" + std::to_string(death->code));
  }
  if (death->count > 1) out.append(R"(,"count":)" + std::to_string(death->count));
  out.append("}");
}

void append_json_fields(std::span<const field> fields, output& out) {
  if (fields.empty()) return;
  out.end_at(put_literal(out.room(16), R"(,"fields":{)"));
  for (const field& each : fields) {
    append_json_member(each, out);
    out.end_at(store(out.room(1), &each == &fields.back() ? '}' : ','));
  }
}

void renderer::render_json_members(const record& item, std::span<const field> fields, output& out) {
  const auto number = [&](const auto& key, auto value) {
    out.end_at(put_number(put_literal(out.room(48), key), value));
  };
  const auto string = [&](const auto& key, std::string_view value) {
    out.end_at(put_literal(out.room(sizeof key), key));
    append_json_string(value, out);
  };
  number(R"("seq":)", item.seq);
  char* to = put(out.room(80), R"(,"time":")");
  to = time_.put_rfc3339(to, item.header.time_ns, item.header.utc_offset);
  out.end_at(put(put(to, R"(","level":")"), name_of(item.header.level)));
  string(R"(","logger":)", item.logger);
  number(R"(,"pid":)", item.header.pid);
  number(R"(,"thread":)", item.header.thread);
  if (!item.process.empty()) string(R"(,"process":)", item.process);
  if (item.lost != 0) number(R"(,"lost":)", item.lost);
  if (!item.extras.empty()) {
    const record_details details = details_of(item);
    append_json_death(details, out);
    if (details.source_line != 0) {
      string(R"(,"file":)", details.source_file);
      number(R"(,"line":)", details.source_line);
      string(R"(,"function":)", details.source_function);
    }
  }
  string(R"(,"message":)", item.message);
  append_json_fields(fields, out);
}

void renderer::render_json(const record& item, std::span<const field> fields, output& out) {
  out.end_at(store(out.room(1), '{'));
  render_json_members(item, fields, out);
  out.end_at(put_literal(out.room(2), "}\n"));
}

void renderer::render(const record& item, output& out) {
  style_ == format::json ? render_json(item, fields_.of(item), out) : render_text(item, out);
}

void renderer::render_with_message(record item, std::string_view message, output& out) {
  const std::span<const field> fields = fields_.of(item);
  item.message = message;
  item.has_line = false;
  style_ == format::json ? render_json(item, fields, out) : render_text(item, out);
}

// The fast path for text. It writes an ordinary record without decoding all of it. For any other
// record, it writes nothing and returns false.
LOGCHUTE_ALWAYS_INLINE bool renderer::render_plain(const entry& item, output& out) {
  constexpr std::uint64_t ns_per_ms = 1'000'000;
  if (item.header.kind != entry_kind::log || item.body.size() < sizeof(log_header)) return false;
  const auto header = load<log_header>(item.body.data());
  const std::size_t logger_at = sizeof header + header.process_size;
  const std::size_t extras_at = logger_at + header.logger_size;
  const std::size_t text_at = extras_at + header.extras_size;
  if (text_at > item.body.size() || header.level > level::off) return false;
  const std::string_view logger(item.body.data() + logger_at, header.logger_size);
  const std::string_view extras(item.body.data() + extras_at, header.extras_size);
  const std::string_view message(item.body.data() + text_at, item.body.size() - text_at);
  if (!has_no_source_or_line(extras)) return render_finished_line(extras, message, out);
  if (logger.size() > sizeof known_prefix::logger || message.size() >= output::large_piece ||
      header.flags != 0 || header.time_ns < 0) {
    return false;
  }
  const auto time = static_cast<std::uint64_t>(header.time_ns);
  // The header's level, flags and name sizes, as one number. The shift drops extras_size.
  const auto shape = load<std::uint64_t>(item.body.data() + offsetof(log_header, level)) << 16;

  // Choose the cache entry by a cheap hash. The byte before the extras is the last byte of the
  // logger's name, if there is a name.
  known_prefix& known = prefixes_[(static_cast<std::size_t>(header.level) + 3 * logger.size() +
                                   5 * static_cast<unsigned char>(extras.data()[-1])) %
                                  prefixes_.size()];
  if (time - known.start_ns >= ns_per_ms || known.shape != shape ||
      known.utc_offset != header.utc_offset || !same_bytes(known.logger.data(), logger))
      [[unlikely]] {
    known = {time - time % ns_per_ms, header.utc_offset, 0, shape};
    put(known.logger.data(), logger);
    known.size =
        static_cast<std::uint32_t>(put_prefix(known.text.data(), decode(item)) - known.text.data());
  }
  char* to = out.room(sizeof known.text + message.size() + 1);
  put_exactly<64>(to, known.text.data());
  put_exactly<16>(to + 64, known.text.data() + 64);
  static_assert(sizeof known.text == 80);
  out.end_at(store(put(to + known.size, message), '\n'));
  return true;
}

void renderer::render_all(std::string_view bytes, output& out) {
  const bool text = style_ == format::text;
  for (const entry item : entries(bytes)) {
    platform::prefetch(item.body.data() + 1024);  // under load, the batch has left the CPU's cache
    platform::prefetch(item.body.data() + 1088);
    if (!text || !render_plain(item, out)) render(decode(item), out);
  }
}

}  // namespace logchute
