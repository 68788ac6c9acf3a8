// Times as people type them, and as `date`, `journalctl` and logchute itself print them.
// docs/tail.md lists the forms.
#pragma once

#include <cstdint>
#include <string_view>

namespace logchute {

// The first and the last nanosecond since 1970 that a typed time covers: "09:30" is a whole minute,
// and "2027-01-01" a whole day. For "now" and "10m" the two are equal.
struct time_range {
  std::int64_t first_ns;
  std::int64_t last_ns;
};

// A time that names no zone is in this process's local zone. Throws logchute::error.
time_range parse_timestamp(std::string_view text);
inline std::int64_t parse_since(std::string_view text) { return parse_timestamp(text).first_ns; }
inline std::int64_t parse_until(std::string_view text) { return parse_timestamp(text).last_ns; }

}  // namespace logchute
