// Parses option values as users type them, in any letter case. Each parser throws logchute::error.
#pragma once

#include <absl/strings/match.h>
#include <fmt/ranges.h>

#include <chrono>
#include <string_view>
#include <vector>

#include "logchute/queue.h"
#include "shared/record/log_format.h"

namespace logchute {

// Thrown for wrong usage. The command then exits with status 2. Any other error gives status 1.
class usage_error : public error {
 public:
  using error::error;
};

// The forms in which a record can be printed.
enum class format : std::uint8_t {
  text,     // the application's own line, or else spdlog's default pattern
  message,  // the message alone
  json,     // one JSON object on each line
};

// Looks `text` up among the words, and returns that word's value. If it is not there, the error
// says that `text` is not a `what`, and lists the words. A second word for the same value must
// follow the first, and is not listed.
template <class Value>
Value parse_choice(std::string_view text, std::string_view what,
                   std::initializer_list<std::pair<const char*, Value>> choices) {
  std::vector<std::string_view> listed;
  for (auto each = choices.begin(); each != choices.end(); ++each) {
    if (absl::EqualsIgnoreCase({text.data(), text.size()}, each->first)) return each->second;
    if (each == choices.begin() || each[-1].second != each->second) listed.push_back(each->first);
  }
  throw error(fmt::format("\"{}\" is not a {}; use {} or {}", text, what,
                          fmt::join(listed.begin(), listed.end() - 1, ", "), listed.back()));
}

// Accepts any of spdlog's names for a level, except "off".
level parse_level(std::string_view text);
format parse_format(std::string_view text);
std::uint64_t parse_count(std::string_view text);
// The word "all" gives the largest number.
inline std::uint64_t parse_count_or_all(std::string_view text) {
  return text == "all" ? UINT64_MAX : parse_count(text);
}
bool parse_boolean(std::string_view text);

// For options where a user could mean a bare number as days or megabytes. These require a unit,
// except for 0.
std::chrono::nanoseconds parse_duration_with_unit(std::string_view text);
std::uint64_t parse_size_with_unit(std::string_view text);

}  // namespace logchute
