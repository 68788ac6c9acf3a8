// Decodes an entry (the stored form of a record) that has been copied out of the queue, for filters
// and outputs. An entry's "extras" are its optional parts, such as the source location.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "logchute/detail/platform/cpu.h"
#include "shared/record/entry.h"
#include "shared/record/log_format.h"

namespace logchute {

// A record's views point into the entry that it was decoded from.
struct record {
  std::uint64_t seq = 0;
  // If not 0, this record is a notice that this number of records were lost. No filter may hide
  // such a notice.
  std::uint64_t lost = 0;
  log_header header{};
  std::string_view process;
  std::string_view logger;
  std::string_view message;
  std::string_view extras;  // the optional parts, which details_of() decodes
  bool has_line = false;    // if so, print record_details::line instead of the default line
  bool low_priority = false;
};

// The parts of a record that are rarely needed, and so are decoded only on request.
struct record_details {
  std::string_view line;   // with its line end
  std::string_view color;  // the part of `line` between %^ and %$
  std::int32_t source_line = 0;
  std::string_view source_file;
  std::string_view short_source_file;
  std::string_view source_function;
  std::uint32_t writer = 0;  // the id of the writing process in the queue, or 0 if not recorded
  bool from_crash_handler = false;
  std::uint32_t crash_cause = 0;  // the signal or exception code, or 0 if it is not in the record
  std::optional<death_extra> death;
  // If this record reports the death of a process, that process's last records, as a series of
  // entries that decode() can read.
  std::string_view last_records;
};

namespace detail {
record decode_unusual(const entry& from);
bool apply_extras(record& into);

// Calls visit(tag, bytes) for each extra, until it returns false. Returns whether every extra was
// complete and accepted.
template <class Visit>
LOGCHUTE_ALWAYS_INLINE bool each_extra(std::string_view extras, Visit visit) {
  while (extras.size() >= sizeof(extra_header)) {
    const auto header = load<extra_header>(extras.data());
    extras.remove_prefix(sizeof header);
    if (header.size > extras.size() ||
        !visit(header.tag, std::string_view(extras.data(), header.size))) {
      return false;
    }
    extras.remove_prefix(header.size);
  }
  return extras.empty();
}

// Whether the extras are valid for a text of `text_size` bytes. Sets `line` if they have a
// line_extra.
LOGCHUTE_ALWAYS_INLINE bool check_extras(std::string_view extras, std::size_t text_size,
                                         std::optional<line_extra>& line) {
  const auto within = [](std::uint64_t at, std::uint64_t size, std::uint64_t limit) {
    return at + size <= limit;
  };
  return each_extra(extras, [&](extra_tag tag, std::string_view bytes) {
    if (tag == extra_tag::source) {
      if (bytes.size() < sizeof(source_extra)) return false;
      const auto source = load<source_extra>(bytes.data());
      return within(sizeof source, source.file_size, bytes.size()) &&
             source.short_file_at <= source.file_size;
    }
    if (tag != extra_tag::line) return true;
    if (bytes.size() < sizeof(line_extra)) return false;
    const auto found = load<line_extra>(bytes.data());
    line = found;
    return found.line_size <= text_size &&
           within(found.color_at, found.color_size, found.line_size) &&
           within(found.message_at, found.message_size, text_size);
  });
}
}  // namespace detail

// Accepts any bytes: an invalid entry is decoded as a notice of one lost record.
LOGCHUTE_ALWAYS_INLINE record decode(const entry& from) {
  if (from.header.kind != entry_kind::log || from.body.size() < sizeof(log_header)) [[unlikely]] {
    return detail::decode_unusual(from);
  }
  const auto header = load<log_header>(from.body.data());
  const std::size_t logger_at = sizeof header + header.process_size;
  const std::size_t extras_at = logger_at + header.logger_size;
  const std::size_t text_at = extras_at + header.extras_size;
  if (text_at > from.body.size() || header.level > level::off) [[unlikely]] {
    return detail::decode_unusual(from);
  }
  const char* body = from.body.data();
  record result{.seq = from.seq(),
                .header = header,
                .process = {body + sizeof header, header.process_size},
                .logger = {body + logger_at, header.logger_size},
                .message = {body + text_at, from.body.size() - text_at},
                .extras = {body + extras_at, header.extras_size},
                .low_priority = (from.header.flags & entry_flag::low_priority) != 0};
  if (header.extras_size != 0 && !detail::apply_extras(result)) return detail::decode_unusual(from);
  return result;
}

record_details details_of(const record& decoded);

// Returns the level's name as spdlog prints it, from "trace" to "off".
constexpr std::string_view name_of(level value) {
  constexpr std::string_view names[] = {"trace", "debug",    "info", "warning",
                                        "error", "critical", "off"};
  return names[static_cast<std::size_t>(value)];
}

}  // namespace logchute
