#include "collector/input/line_parser.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <initializer_list>
#include <span>
#include <vector>

#include "collector/input/line_formats.h"
#include "collector/input/logged_values.h"
#include "shared/util/number.h"

namespace logchute {
namespace {

// If a line has several spellings of one thing, the earliest in its list is used.
constexpr std::string_view time_spellings[] = {"@timestamp", "timestamp", "time",    "ts",
                                               "@t",         "datetime",  "asctime", "t"};
constexpr std::string_view level_spellings[] = {"level",     "severity", "levelname", "log.level",
                                                "log_level", "loglevel", "lvl",       "@level",
                                                "@l",        "priority"};
constexpr std::string_view logger_spellings[] = {"logger", "logger_name", "loggername",
                                                 "log.logger"};
constexpr std::string_view message_spellings[] = {"message", "msg",   "@message", "@m",
                                                  "@mt",     "event", "log",      "fields.message"};
// In bunyan, pino and Python, the logger. Elsewhere it is more often a person's or a thing's name.
constexpr std::string_view ambiguous_logger_spellings[] = {"name"};

using spelling_list = std::span<const std::string_view>;

constexpr std::size_t longest_input_logger = 255;

// Sorts a line's members into those that may be a part of the record itself, and fields.
class member_sorter {
 public:
  void add(field member) {
    // This is where logchute's own JSON and Rust's tracing put their fields.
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

  // All that has not been taken.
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
    // Docker's "log" keeps the line end.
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
