#include "collector/stream/moment.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <optional>
#include <string>

#include "logchute/queue.h"
#include "shared/util/units.h"

namespace logchute {
namespace {

std::optional<absl::Time> from_calendar(const std::string& text, absl::TimeZone zone) {
  // A space in a format matches any amount of white space, or none.
  for (const char* between : {" ", "%ET"}) {
    for (const char* clock : {"", "%H:%M", "%H:%M:%E*S", "%H:%M %Ez", "%H:%M:%E*S %Ez"}) {
      absl::Time time;
      if (absl::ParseTime(fmt::format("%E4Y-%m-%d{}{}", between, clock), text, zone, &time,
                          nullptr)) {
        return time;
      }
    }
  }
  return std::nullopt;
}

std::optional<absl::Time> from_distance(std::string_view text, absl::Time now) {
  const bool ahead = text.starts_with('+');
  if (ahead || text.starts_with('-')) {
    text.remove_prefix(1);
  } else if (text.ends_with(" ago")) {
    text.remove_suffix(4);
  }
  absl::Duration distance;
  if (!absl::ParseDuration(std::string(text), &distance)) {  // which knows "1h30m"
    try {
      distance = absl::FromChrono(parse_duration(text));  // which knows "2d" and "10 min"
    } catch (const error&) {
      return std::nullopt;
    }
  }
  return ahead ? now + distance : now - distance;
}

std::optional<absl::Time> interpret(const std::string& text, absl::Time now, absl::TimeZone zone) {
  const absl::CivilDay today = absl::ToCivilDay(now, zone);
  if (text == "now") return now;
  if (text == "today") return absl::FromCivil(today, zone);
  if (text == "yesterday") return absl::FromCivil(today - 1, zone);
  if (text.starts_with('@')) {
    absl::Duration since_1970;
    if (!absl::ParseDuration(text.substr(1) + 's', &since_1970)) return std::nullopt;
    return absl::UnixEpoch() + since_1970;
  }
  if (const auto time = from_calendar(text, zone)) return time;
  if (text.find(':') == std::string::npos) return from_distance(text, now);
  return from_calendar(absl::FormatCivilTime(today) + ' ' + text, zone);
}

}  // namespace

std::int64_t parse_moment(std::string_view text, absl::Time now, absl::TimeZone zone) {
  std::string trimmed(text);
  absl::StripAsciiWhitespace(&trimmed);
  if (const auto time = interpret(trimmed, now, zone)) return absl::ToUnixNanos(*time);
  throw error(fmt::format(
      "\"{}\" is not a time; write 10m, 09:30, yesterday, 2027-01-01 or 2027-01-01T09:30:00Z",
      text));
}

}  // namespace logchute
