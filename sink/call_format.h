// A call entry is a log call that waits in the queue, not yet formatted. It holds the call's
// arguments (logchute/detail/arguments.h), and refers to two definitions, which hold the data that
// many calls share (shared/record/definition.h). This file gives the stored format of both: the
// context (process, thread and logger) and the site (the log statement).
//
//   context_definition | process | logger | pattern | eol | MDC values
//   site_definition | format | names of arguments | source file | source function
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "logchute/detail/arguments.h"
#include "shared/record/definition.h"
#include "shared/record/log_format.h"

namespace logchute::detail {

// The data that is the same in all calls of one thread to one logger in one second.
struct context_definition {
  std::int64_t second;  // since 1970
  std::uint64_t thread;
  std::uint32_t pid;
  std::uint32_t writer;  // identifies this process among the queue's writers
  std::uint32_t unused;
  std::int32_t utc_offset;
  std::uint8_t log_flags;      // bits from log_flag
  std::uint8_t pattern_flags;  // line_pattern::flags
  std::uint8_t process_size;
  std::uint8_t eol_size;
  std::uint16_t logger_size;
  std::uint16_t pattern_size;  // 0 for the default pattern
};
static_assert(sizeof(context_definition) == 40);

struct site_definition {
  argument_types types;
  std::int32_t line;
  std::uint16_t format_size;
  std::uint16_t names_size;
  std::uint16_t file_size;
  std::uint16_t short_file_at;  // where spdlog's short file name starts in the source file's path
  logchute::level level;
  // 1 if the only argument is the finished message. The format string is then not used for
  // formatting, but is still stored with the record.
  std::uint8_t preformatted;
  std::uint16_t unused;

  // The types of the arguments that the calls hold. A finished message is one string.
  [[nodiscard]] argument_types stored_types() const {
    return preformatted != 0 ? static_cast<argument_types>(argument_type::string) : types;
  }
  // False if the definition is damaged, or has a type that this release does not know.
  [[nodiscard]] bool has_valid_types() const {
    for (argument_types rest = types; rest != 0; rest >>= 4) {
      if (type_at(rest, 0) == argument_type::none || type_at(rest, 0) > argument_type::text)
        return false;
    }
    return true;
  }
};
static_assert(sizeof(site_definition) == 24);

inline std::string_view or_empty(const char* text) { return text != nullptr ? text : ""; }

// The two definitions of a call entry, decoded. The views point into the definitions' bytes.
struct defined_call {
  // Returns nothing if either definition is invalid.
  static std::optional<defined_call> read(std::string_view context, std::string_view site);

  context_definition context{};
  site_definition site{};
  std::string_view process, logger, pattern, eol, mdc;
  std::string_view format, names, file, function;
};

}  // namespace logchute::detail
