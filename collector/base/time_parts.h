// Splits a time that a user has typed into its parts. As with `date -d`, a time is a few parts in
// any order:
//
//   Sat    2 Jan 2027   08:09:25.5   +0100   2 hours ago
//   weekday   date        clock      offset     shift
//
// timestamp.h gives the parts their meaning.
#pragma once

#include <absl/time/time.h>

#include <optional>
#include <string>
#include <string_view>

namespace logchute {

struct time_parts {
  struct calendar_date {
    std::optional<int> year;
    int month = 0;
    int day = 0;
  };
  struct span {
    absl::Duration start;
    absl::Duration unit;  // the smallest unit that was typed: a minute for 09:30
  };

  // Throws logchute::error.
  static time_parts parse(std::string_view text);

  [[nodiscard]] bool names_day() const { return date || weekday || days_from_today; }

  std::optional<span> unix_time;  // since 1970
  std::optional<calendar_date> date;
  std::optional<absl::Weekday> weekday;
  std::optional<int> days_from_today;  // "yesterday" is -1, and so is the "last" of "last Friday"
  std::optional<span> clock;           // the time of day, measured from midnight
  std::optional<int> utc_offset;       // in seconds east of UTC
  std::string zone;
  std::optional<absl::Duration> shift;
  int months = 0;  // added to `shift`; kept apart because months differ in length
};

// Parses "02:30", "18:00:15" or "6pm" into the time since midnight. Throws logchute::error.
std::chrono::seconds parse_time_of_day(std::string_view text);

}  // namespace logchute
