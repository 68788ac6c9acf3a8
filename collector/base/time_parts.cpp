#include "collector/base/time_parts.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <array>

#include "logchute/queue.h"
#include "shared/util/number.h"
#include "shared/util/units.h"

namespace logchute {
namespace {

constexpr std::array month_names{"january",   "february", "march",    "april",
                                 "may",       "june",     "july",     "august",
                                 "september", "october",  "november", "december"};
constexpr std::array weekday_names{"monday", "tuesday",  "wednesday", "thursday",
                                   "friday", "saturday", "sunday"};

// Returns the index of the name that starts with `word`, which must have at least three letters.
std::optional<int> index_of_name(const auto& names, const std::string& word) {
  for (std::size_t i = 0; i < names.size() && word.size() >= 3; ++i) {
    if (absl::StartsWithIgnoreCase(names[i], word)) return static_cast<int>(i);
  }
  return {};
}

// A group of the regular expression that matched nothing counts as 0.
int number_in(const std::string& digits) {
  return static_cast<int>(to_number<std::uint32_t>(digits).value_or(0));
}

bool is_word(const std::string& typed, const char* word) {
  return absl::EqualsIgnoreCase(typed, word);
}

// Adds the digits that follow the decimal point of the seconds.
time_parts::span with_fraction(time_parts::span whole, const std::string& digits) {
  for (const char digit : digits.substr(0, 9)) {
    whole.unit /= 10;
    whole.start += (digit - '0') * whole.unit;
  }
  return whole;
}

// Each read_*() takes one part from the start of the text. A call that returns false may still have
// changed the reader, so read_part() tries each function on a copy.
class time_reader {
 public:
  explicit time_reader(std::string_view text) : rest_(text.data(), text.size()) {}

  std::optional<time_parts> read() {
    static const RE2 separators(R"([\s,"\[\]]*)");
    bool any = false;
    for (; take(separators), !rest_.empty(); any = true) {
      if (!read_part()) return {};
    }
    const bool has_place = parts_.names_day() || parts_.clock;
    const bool has_zone = parts_.utc_offset || !parts_.zone.empty();
    if (!any || (parts_.unix_time && (has_place || parts_.months != 0)) ||
        (parts_.date && parts_.days_from_today) || (has_zone && !has_place) ||
        (lacks_direction_ && (has_place || parts_.unix_time))) {
      return {};
    }
    return parts_;
  }

  std::optional<time_parts::span> read_clock_alone() {
    return read_clock() && rest_.empty() ? parts_.clock : std::nullopt;
  }

 private:
  template <class... Groups>
  bool take(const RE2& expression, Groups&... groups) {
    return RE2::Consume(&rest_, expression, &groups...);
  }

  // Returns false if the text has already given this part.
  template <class Part>
  static bool set_once(std::optional<Part>& part, Part value) {
    return !std::exchange(part, value).has_value();
  }

  bool read_part() {
    for (const auto reader :
         {&time_reader::read_unix_time, &time_reader::read_numeric_date,
          &time_reader::read_month_and_day, &time_reader::read_day_and_month,
          &time_reader::read_clock, &time_reader::read_shift, &time_reader::read_year,
          &time_reader::read_offset, &time_reader::read_weekday, &time_reader::read_word,
          &time_reader::read_zone}) {
      if (time_reader attempt = *this; (attempt.*reader)()) {
        *this = attempt;
        return true;
      }
    }
    return false;
  }

  // Reads a Unix time, such as @1798761600.5.
  bool read_unix_time() {
    static const RE2 form(R"(@(-?\d{1,11})(?:[.,](\d+))?\b)");
    std::int64_t seconds = 0;
    std::string fraction;
    return take(form, seconds, fraction) &&
           set_once(parts_.unix_time,
                    with_fraction({absl::Seconds(seconds), absl::Seconds(1)}, fraction));
  }

  // Reads a date such as 2027-01-02, 27-01-02, 2027/01/02 or 20270102, then any "T" and time.
  bool read_numeric_date() {
    static const RE2 dashes(R"((\d{4}|\d\d)-(\d\d?)-(\d\d?))");
    static const RE2 slashes(R"((\d{4})/(\d\d?)/(\d\d?))");
    static const RE2 digits(R"((20\d\d)(\d\d)(\d\d))");
    static const RE2 before_clock("[Tt]");
    static const RE2 word_end(R"($|[\s,"\]])");
    int year = 0;
    time_parts::calendar_date date;
    const auto is = [&](const RE2& form) { return take(form, year, date.month, date.day); };
    if (!is(dashes) && !is(slashes) && !is(digits)) return false;
    date.year = year >= 100 ? year : year + (year < 69 ? 2000 : 1900);
    return set_once(parts_.date, date) && (take(before_clock) ? read_clock(true) : take(word_end));
  }

  // Reads a date such as "Jan 2".
  bool read_month_and_day() {
    static const RE2 form(R"(([A-Za-z]+)\.?\s+(\d\d?)(?:$|[\s,"\]]))");
    std::string month;
    int day = 0;
    return take(form, month, day) && set_date(month, day, "");
  }

  // Reads a date such as "2 Jan", "02-Jan-2027", or a web server's "02/Jan/2027:".
  bool read_day_and_month() {
    static const RE2 form(R"((\d\d?)[\s/-]*([A-Za-z]+)(?:[/-](\d{4}):?)?)");
    int day = 0;
    std::string month;
    std::string year;
    return take(form, day, month, year) && set_date(month, day, year);
  }

  bool set_date(const std::string& month, int day, const std::string& year) {
    const std::optional<int> index = index_of_name(month_names, month);
    return index && set_once(parts_.date, {to_number<std::uint16_t>(year), *index + 1, day});
  }

  // Reads a year that stands alone, which `date` prints at the end.
  bool read_year() {
    static const RE2 form(R"((\d{4})\b)");
    int year = 0;
    return parts_.date && take(form, year) && set_once(parts_.date->year, year);
  }

  // Reads a time of day, such as "09:30", "09:30:15.250", "9:30 pm" or "9pm".
  bool read_clock() { return read_clock(false); }
  bool read_clock(bool hour_is_enough) {
    static const RE2 form(
        R"((?i)(\d\d?)(?::(\d\d?)(?::(\d\d?)(?:[.,](\d+))?)?)?(?:\s*([ap])m\b)?)");
    int hour = 0;
    std::string minute;
    std::string second;
    std::string fraction;
    std::string half;
    if (!take(form, hour, minute, second, fraction, half) ||
        (!rest_.empty() && absl::ascii_isdigit(static_cast<unsigned char>(rest_[0]))) ||
        (minute.empty() && half.empty() && !hour_is_enough) || hour > (half.empty() ? 23 : 12) ||
        number_in(minute) > 59 || number_in(second) > 60) {
      return false;
    }
    if (!half.empty()) hour = hour % 12 + (is_word(half, "p") ? 12 : 0);
    const absl::Duration start =
        absl::Hours(hour) + absl::Minutes(number_in(minute)) + absl::Seconds(number_in(second));
    const absl::Duration unit = absl::Seconds(minute.empty() ? 3600 : second.empty() ? 60 : 1);
    return set_once(parts_.clock, with_fraction({start, unit}, fraction));
  }

  // Reads an offset from UTC, such as +01:00, -0500 or +08.
  bool read_offset() {
    static const RE2 form(R"(([+-])(\d\d?)(?::?([0-5]\d))?\b)");
    std::string sign;
    int hours = 0;
    std::string minutes;
    return parts_.clock && take(form, sign, hours, minutes) && hours < 24 &&
           set_once(parts_.utc_offset,
                    (sign == "-" ? -60 : 60) * (hours * 60 + number_in(minutes)));
  }

  // Reads a zone's name, such as UTC or Asia/Shanghai.
  bool read_zone() {
    static const RE2 form(R"(([A-Za-z]+(?:/[A-Za-z][\w+-]*)*))");
    return parts_.zone.empty() && take(form, parts_.zone);
  }

  // Reads a relative time, such as "10m", "-1h 30min", "2 months ago", "5min left" or "last week".
  bool read_shift() {
    static const RE2 named(R"((?i)(last|next)\s+(\pL+))");
    static const RE2 sign(R"(([+-]?)\s*)");
    static const RE2 ending(R"((?i)\s*(ago|left)\b)");
    std::string before;
    std::string after;
    absl::Duration length;
    int months = 0;
    if (std::string unit; take(named, before, unit)) {
      if (!add_term("1", unit, length, months)) return false;
    } else {
      take(sign, before);
      if (!read_terms(length, months)) return false;
      if (take(ending, after) && !before.empty()) return false;
    }
    const int direction =
        before == "+" || is_word(before, "next") || is_word(after, "left") ? 1 : -1;
    lacks_direction_ |= before.empty() && after.empty();
    parts_.shift = parts_.shift.value_or(absl::ZeroDuration()) + direction * length;
    parts_.months += direction * months;
    return true;
  }

  bool read_terms(absl::Duration& length, int& months) {
    static const RE2 term(R"(\s*([\d.]+)\s*(\pL+))");
    for (bool any = false;; any = true) {
      const auto before = rest_;
      std::string count;
      std::string unit;
      if (take(term, count, unit) && add_term(count, unit, length, months)) continue;
      rest_ = before;
      return any;
    }
  }

  // Adds a term such as "2 hours". Months and years have no fixed length, so they are counted in
  // `months`, and the calendar later gives their length.
  static bool add_term(const std::string& count, const std::string& unit, absl::Duration& length,
                       int& months) {
    static const RE2 calendar_unit("(?i)mo|months?|(y|yrs?|years?)");
    if (std::string years; RE2::FullMatch(unit, calendar_unit, &years)) {
      const auto number = to_number<std::uint8_t>(count);
      months += number.value_or(0) * (years.empty() ? 1 : 12);
      return number.has_value();
    }
    const auto fixed = try_parse_duration(count + unit);
    if (fixed) length += absl::FromChrono(*fixed);
    return fixed.has_value();
  }

  // Reads a weekday, such as "Sat" or "last Friday".
  bool read_weekday() {
    static const RE2 form(R"((?i)(?:(last|next)\s+)?([a-z]+))");
    std::string direction;
    std::string name;
    if (!take(form, direction, name)) return false;
    const std::optional<int> index = index_of_name(weekday_names, name);
    return index && set_once(parts_.weekday, static_cast<absl::Weekday>(*index)) &&
           (direction.empty() ||
            set_once(parts_.days_from_today, is_word(direction, "last") ? -1 : 1));
  }

  bool read_word() {
    static const RE2 form("([A-Za-z]+)");
    std::string word;
    if (!take(form, word)) return false;
    if (is_word(word, "yesterday")) return set_once(parts_.days_from_today, -1);
    if (is_word(word, "today")) return set_once(parts_.days_from_today, 0);
    if (is_word(word, "tomorrow")) return set_once(parts_.days_from_today, 1);
    if (is_word(word, "midnight")) return set_once(parts_.clock, {{}, absl::Minutes(1)});
    if (is_word(word, "noon")) return set_once(parts_.clock, {absl::Hours(12), absl::Minutes(1)});
    if (is_word(word, "epoch")) return set_once(parts_.unix_time, {{}, absl::Seconds(1)});
    return is_word(word, "now");
  }

  re2::StringPiece rest_;
  time_parts parts_;
  // Set by a relative time without a sign, such as "10m". Alone, that means the past. Beside a
  // date, its direction is unclear.
  bool lacks_direction_ = false;
};

}  // namespace

time_parts time_parts::parse(std::string_view text) {
  if (auto parts = time_reader(text).read()) return *parts;
  if (to_number(text)) {
    throw error(fmt::format(
        "\"{}\" could mean several things; write it like 08:00, 30min, 2027-01-01 or @1798761600",
        text));
  }
  throw error(
      fmt::format("\"{}\" is not a time; write 10m, 09:30, 'yesterday 08:00', 2027-01-01 or "
                  "2027-01-01T09:30:00Z",
                  text));
}

std::chrono::seconds parse_time_of_day(std::string_view text) {
  if (const auto clock = time_reader(text).read_clock_alone())
    return absl::ToChronoSeconds(clock->start);
  throw error(fmt::format("\"{}\" is not a time of day; write one like 02:30 or 18:00", text));
}

}  // namespace logchute
