#include "collector/input/line_parser.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "collector/base/time_parts.h"
#include "collector/base/timestamp.h"
#include "collector/base/values.h"
#include "collector/input/line_formats.h"
#include "shared/util/number.h"

namespace logchute {
namespace {

// The keys that logging libraries use for each part of a record. If a line has several keys from
// one list, the earliest in the list is used.
constexpr std::string_view time_spellings[] = {"@timestamp", "timestamp", "time",    "ts",
                                               "@t",         "datetime",  "asctime", "t"};
constexpr std::string_view level_spellings[] = {"level",     "severity", "levelname", "log.level",
                                                "log_level", "loglevel", "lvl",       "@level",
                                                "@l",        "priority"};
constexpr std::string_view logger_spellings[] = {"logger", "logger_name", "loggername",
                                                 "log.logger"};
constexpr std::string_view message_spellings[] = {"message", "msg",   "@message", "@m",
                                                  "@mt",     "event", "log",      "fields.message"};
// This key is the logger's name in Python and in the Node.js libraries bunyan and pino. Elsewhere
// it is more often a person's or a thing's name.
constexpr std::string_view ambiguous_logger_spellings[] = {"name"};

using spelling_list = std::span<const std::string_view>;

constexpr std::size_t longest_input_logger = 255;

// The number of digits tells the unit: from 1973 to 2262, seconds have 9 or 10 digits, and each
// finer unit has three more. A smaller number is a duration, as in time=12.
std::optional<std::int64_t> read_epoch_time(std::string number) {
  if (double value = 0;
      number.find_first_of("eE") != std::string::npos && absl::SimpleAtod(number, &value)) {
    number = fmt::format("{:.6f}", value);
  }
  const std::size_t whole = std::min(number.find('.'), number.size());
  if (whole < 9 || whole > 19 || whole % 3 == 2) return {};
  number.erase(whole, 1);
  if (!std::ranges::all_of(number, absl::ascii_isdigit)) return {};
  number.resize(18 + whole % 3, '0');
  return to_number<std::int64_t>(number);
}

std::optional<std::int64_t> read_calendar_time(const std::string& text) try {
  // Abseil reads the usual form quickly. It also accepts "infinite-future", which the caller
  // rejects as out of range.
  if (absl::Time time; absl::ParseTime(absl::RFC3339_full, text, &time, nullptr)) {
    return absl::ToUnixNanos(time);
  }
  const time_parts parts = time_parts::parse(text);
  if (!parts.date || !parts.clock || parts.shift) return {};
  return parse_timestamp(text).first_ns;
} catch (const error&) {
  return {};
}

std::map<std::string, level> make_level_names() {
  constexpr std::array spellings = {"trace trc verbose finest finer silly 10",
                                    "debug dbg fine 7 20",
                                    "info inf information informational notice 5 6 30",
                                    "warning warn wrn 4 40",
                                    "error err severe 3 50",
                                    "critical crit fatal ftl panic dpanic alert emerg emergency "
                                    "0 1 2 60"};
  std::map<std::string, level> names;
  for (std::size_t i = 0; i < spellings.size(); ++i) {
    for (const auto name : absl::StrSplit(spellings[i], ' ')) {
      names.emplace(name, static_cast<level>(i));
    }
  }
  return names;
}

// Reads a date with a time of day, or the seconds, milliseconds, microseconds or nanoseconds since
// 1970. The result is in nanoseconds since 1970.
std::optional<std::int64_t> read_logged_time(const std::string& text) {
  constexpr std::size_t longest = 64;
  if (text.size() > longest) return {};
  std::optional<std::int64_t> time = read_epoch_time(text);
  if (!time) time = read_calendar_time(text);
  // Abseil turns a time that is out of range into the smallest or the largest number.
  return time > 0 && time < INT64_MAX ? time : std::nullopt;
}

// Reads a level's name, syslog's 0 to 7, or the 10 to 60 of the Node.js libraries bunyan and pino.
std::optional<level> read_logged_level(const std::string& text) {
  static const std::map<std::string, level> names = make_level_names();
  const auto found = names.find(absl::AsciiStrToLower(absl::StripAsciiWhitespace(text)));
  return found == names.end() ? std::nullopt : std::optional(found->second);
}

// Separates the members that may be a record's time, level, logger or message from the other
// members, which become fields.
class member_sorter {
 public:
  void add(field member) {
    // logchute's own JSON and Rust's tracing library put their fields in an object called "fields".
    constexpr std::string_view own_prefix = "fields.";
    const std::string_view* spelling = spelling_of(member.name);
    if (member.name.starts_with(own_prefix)) member.name.remove_prefix(own_prefix.size());
    if (spelling == nullptr ||
        std::ranges::count(candidates_, spelling, &candidate::spelling) != 0) {
      return fields_.add(member);
    }
    candidates_.push_back(
        {spelling, std::string(member.name), member.type, std::string(member.value)});
  }

  // Offers the members with these spellings to accept(), and removes the first that it accepts.
  template <class Accept>
  bool take(spelling_list spellings, Accept accept) {
    for (const std::string_view& spelling : spellings) {
      const auto found = std::ranges::find(candidates_, &spelling, &candidate::spelling);
      if (found == candidates_.end() || !accept(spelling, found->value)) continue;
      candidates_.erase(found);
      return true;
    }
    return false;
  }

  // Returns the list of fields: all members that take() has not removed.
  std::string_view finish() {
    for (const candidate& each : candidates_) fields_.add({each.name, each.type, each.value});
    return fields_.finish();
  }

 private:
  struct candidate {
    const std::string_view* spelling;
    std::string name;
    field_type type;
    std::string value;
  };

  static const std::string_view* spelling_of(std::string_view name) {
    for (const spelling_list list :
         std::initializer_list<spelling_list>{time_spellings, level_spellings, logger_spellings,
                                              message_spellings, ambiguous_logger_spellings}) {
      for (const std::string_view& each : list) {
        if (absl::EqualsIgnoreCase({each.data(), each.size()}, {name.data(), name.size()})) {
          return &each;
        }
      }
    }
    return nullptr;
  }

  std::vector<candidate> candidates_;
  field_list fields_;
};

// Returns false if the line has no message.
bool take_record_parts(member_sorter& members, input_record& into) {
  members.take(time_spellings, [&](std::string_view, const std::string& value) {
    into.time_ns = read_logged_time(value);
    return into.time_ns.has_value();
  });

  bool name_is_logger = false;
  members.take(level_spellings, [&](std::string_view spelling, const std::string& value) {
    const std::optional<level> found = read_logged_level(value);
    if (!found) return false;
    into.severity = *found;
    name_is_logger = spelling == "levelname" || to_number(value) >= 10U;
    return true;
  });

  const auto take_logger = [&](std::string_view, const std::string& value) {
    if (value.size() > longest_input_logger) return false;
    into.logger = value;
    return true;
  };
  if (!members.take(logger_spellings, take_logger) && name_is_logger) {
    members.take(ambiguous_logger_spellings, take_logger);
  }

  return members.take(message_spellings, [&](std::string_view, std::string& value) {
    // In Docker's JSON logs, the message includes its line end.
    if (value.ends_with('\n')) value.resize(value.size() - (value.ends_with("\r\n") ? 2 : 1));
    into.message = std::move(value);
    return true;
  });
}

}  // namespace

input_record parse_line(std::string_view line, input_format style, input_record record,
                        std::size_t room_for_fields) {
  member_sorter members;
  const auto add = [&](const field& member) { members.add(member); };
  record.parsed = (style == input_format::json && read_json_line(line, add)) ||
                  (style == input_format::logfmt && read_logfmt_line(line, add));
  if (record.parsed) {
    const bool has_message = take_record_parts(members, record);
    const std::string_view fields = members.finish();
    if (fields.size() <= room_for_fields) {
      record.fields = fields;
      if (has_message) return record;
    }
  }
  record.message = line;
  return record;
}

}  // namespace logchute
