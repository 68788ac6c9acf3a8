#pragma once

#include <absl/time/clock.h>
#include <absl/time/time.h>

#include <cstdint>
#include <string_view>

namespace logchute {

// A time as people type it, in nanoseconds since 1970:
//
//   now, today, yesterday
//   10m, -10m, 10 min ago    before now
//   +10m                     after now
//   09:30, 09:30:15.250      today
//   2027-01-01, 2027-01-01 09:30, and RFC 3339
//   @1798761600.5            seconds since 1970
//
// One with no offset of its own is in `zone`. Throws logchute::error.
std::int64_t parse_moment(std::string_view text, absl::Time now = absl::Now(),
                          absl::TimeZone zone = absl::LocalTimeZone());

}  // namespace logchute
