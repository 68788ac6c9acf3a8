#include "collector/base/timestamp.h"

#include <absl/strings/match.h>
#include <absl/time/clock.h>
#include <fmt/format.h>
#include <spdlog/details/os.h>

#include <array>
#include <ctime>
#include <utility>

#include "collector/base/time_parts.h"
#include "logchute/queue.h"
#include "shared/platform/platform.h"

namespace logchute {
namespace {

struct zone_abbreviation {
  const char* name;
  int hours_east;
};
// Only abbreviations with one common meaning are listed. CST and IST have several.
constexpr auto zone_abbreviations = std::to_array<zone_abbreviation>(
    {{"UTC", 0},  {"UT", 0},    {"GMT", 0},   {"Z", 0},     {"WET", 0},   {"WEST", 1}, {"BST", 1},
     {"CET", 1},  {"CEST", 2},  {"EET", 2},   {"EEST", 3},  {"MSK", 3},   {"HKT", 8},  {"JST", 9},
     {"KST", 9},  {"AEST", 10}, {"AEDT", 11}, {"NZST", 12}, {"NZDT", 13}, {"EDT", -4}, {"EST", -5},
     {"CDT", -5}, {"MDT", -6},  {"MST", -7},  {"PDT", -7},  {"PST", -8},  {"HST", -10}});

// If the local zone uses the abbreviation `name` during the year, returns its offset at that time.
std::optional<int> local_offset_called(const std::string& name) {
  for (int month = 0; month < 12; ++month) {
    const std::time_t time = absl::ToTimeT(absl::Now() - month * absl::Hours(30 * 24));
    const std::tm local = spdlog::details::os::localtime(time);
    std::array<char, 64> shown{};
    if (std::strftime(shown.data(), shown.size(), "%Z", &local) != 0 &&
        absl::EqualsIgnoreCase(name, shown.data())) {
      return platform::utc_offset(time);
    }
  }
  return {};
}

absl::TimeZone find_zone(const std::string& name) {
  if (const auto offset = local_offset_called(name)) return absl::FixedTimeZone(*offset);
  for (const auto& [known, hours_east] : zone_abbreviations) {
    if (absl::EqualsIgnoreCase(name, known)) return absl::FixedTimeZone(hours_east * 3600);
  }
  if (absl::TimeZone zone; absl::StrContains(name, '/') && absl::LoadTimeZone(name, &zone)) {
    return zone;
  }
  throw error('"' + name + "\" does not name one time zone here; give an offset, as in +08:00");
}

// Converts between instants and the clock of the zone that a user typed. The local zone comes from
// the C library, as it does for the records: Abseil's does not know a $TZ such as "CST-8".
class time_zone {
 public:
  explicit time_zone(const time_parts& typed) {
    if (typed.utc_offset) {
      named_ = absl::FixedTimeZone(*typed.utc_offset);
    } else if (!typed.zone.empty()) {
      named_ = find_zone(typed.zone);
    }
  }

  [[nodiscard]] absl::CivilSecond clock_at(absl::Time time) const {
    return absl::ToCivilSecond(time + offset_at(time), absl::UTCTimeZone());
  }

  // Returns the first and the last instant at which clocks show this time. The two differ in the
  // hour that repeats when summer time ends.
  [[nodiscard]] std::pair<absl::Time, absl::Time> instants_of(absl::CivilSecond clock) const {
    // The zone's offset at this time equals its offset either a day earlier or a day later, so try
    // both. If the start of summer time skips this time, neither fits, and the earlier offset is
    // used.
    const absl::Time as_utc = absl::FromCivil(clock, absl::UTCTimeZone());
    const absl::Time before = as_utc - offset_at(as_utc - absl::Hours(24));
    const absl::Time after = as_utc - offset_at(as_utc + absl::Hours(24));
    if (clock_at(after) != clock) return {before, before};
    return {clock_at(before) == clock ? before : after, after};
  }

 private:
  [[nodiscard]] absl::Duration offset_at(absl::Time time) const {
    const absl::CivilSecond utc = absl::ToCivilSecond(time, absl::UTCTimeZone());
    return absl::Seconds(named_ ? absl::ToCivilSecond(time, *named_) - utc
                                : platform::utc_offset(absl::ToUnixSeconds(time)));
  }

  std::optional<absl::TimeZone> named_;  // empty for the local zone
};

[[noreturn]] void refuse_time(std::string_view text, std::string_view why) {
  throw error(fmt::format("\"{}\" {}", text, why));
}

absl::CivilDay day_of_date(std::string_view text, const time_parts::calendar_date& date,
                           absl::CivilDay today) {
  absl::CivilDay day(date.year.value_or(today.year()), date.month, date.day);
  // A date without a year that is over a month ahead means last year, as "Dec 31" does in January.
  if (!date.year && day > today + 31) day = absl::CivilDay(today.year() - 1, date.month, date.day);
  if (day.month() != date.month || day.day() != date.day) {
    refuse_time(text, "is not in the calendar; check the month and the day");
  }
  return day;
}

absl::CivilDay day_of(std::string_view text, const time_parts& typed, absl::CivilDay today) {
  const absl::CivilDay day = typed.date ? day_of_date(text, *typed.date, today)
                                        : today + typed.days_from_today.value_or(0);
  if (!typed.weekday || absl::GetWeekday(day) == *typed.weekday) return day;
  if (typed.date) refuse_time(text, "names the wrong day of the week; correct it, or leave it out");
  return typed.days_from_today > 0 ? absl::NextWeekday(day, *typed.weekday)
                                   : absl::PrevWeekday(day, *typed.weekday);
}

absl::CivilSecond add_months(absl::CivilSecond time, int months) {
  return absl::CivilSecond(time.year(), time.month() + months, time.day(), time.hour(),
                           time.minute(), time.second());
}

time_range range_of(absl::Time first, absl::Time last) {
  return {absl::ToUnixNanos(first), absl::ToUnixNanos(last)};
}

}  // namespace

time_range parse_timestamp(std::string_view text) {
  const time_parts typed = time_parts::parse(text);
  const absl::Duration tick = absl::Nanoseconds(1);
  absl::Duration shift = typed.shift.value_or(absl::ZeroDuration());
  if (typed.unix_time) {
    const absl::Time first = absl::UnixEpoch() + typed.unix_time->start + shift;
    return range_of(first, first + typed.unix_time->unit - tick);
  }

  const time_zone zone(typed);
  const absl::Time now = absl::FromChrono(std::chrono::system_clock::now());
  const absl::CivilSecond clock_now = zone.clock_at(now);
  if (!typed.names_day() && !typed.clock) {
    shift += absl::Seconds(add_months(clock_now, typed.months) - clock_now);
    return range_of(now + shift, now + shift);
  }

  // "2 days ago 08:00" means 08:00 even if summer time has begun or ended since then.
  const absl::CivilDay day = day_of(text, typed, absl::CivilDay(clock_now)) +
                             absl::IDivDuration(shift, absl::Hours(24), &shift);
  const absl::CivilSecond midnight = add_months(day, typed.months);
  const auto [start, unit] = typed.clock.value_or(time_parts::span{.unit = absl::Hours(24)});
  const auto instants = [&](absl::Duration since_midnight) {
    const std::int64_t seconds =
        absl::IDivDuration(since_midnight, absl::Seconds(1), &since_midnight);
    const auto [earliest, latest] = zone.instants_of(midnight + seconds);
    return std::pair(earliest + since_midnight + shift, latest + since_midnight + shift);
  };
  return range_of(instants(start).first, instants(start + unit - tick).second);
}

}  // namespace logchute
