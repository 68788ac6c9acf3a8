#include "collector/base/values.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>

#include "shared/util/number.h"
#include "shared/util/units.h"

namespace logchute {
namespace {

template <class Value>
Value with_unit(Value parsed, std::string_view text, const char* examples) {
  if (parsed == Value{} || std::ranges::any_of(text, absl::ascii_isalpha)) return parsed;
  throw error('"' + std::string(text) + "\" could mean several things; add a unit, as in " +
              examples);
}

}  // namespace

level parse_level(std::string_view text) {
  using enum level;
  return parse_choice<level>(text, "level",
                             {{"trace", trace},
                              {"debug", debug},
                              {"info", info},
                              {"warning", warning},
                              {"warn", warning},
                              {"error", error},
                              {"err", error},
                              {"critical", critical}});
}

format parse_format(std::string_view text) {
  return parse_choice<format>(
      text, "format",
      {{"text", format::text}, {"message", format::message}, {"json", format::json}});
}

std::uint64_t parse_count(std::string_view text) {
  if (const auto value = to_number(text)) return *value;
  throw error('"' + std::string(text) + "\" is not a whole number; write one like 10");
}

bool parse_boolean(std::string_view text) {
  if (bool value = false; absl::SimpleAtob({text.data(), text.size()}, &value)) return value;
  throw error('"' + std::string(text) + "\" is neither true nor false; write one of those");
}

std::chrono::nanoseconds parse_duration_with_unit(std::string_view text) {
  return with_unit(parse_duration(text), text, "30s, 30min, 30h or 30d");
}

std::uint64_t parse_size_with_unit(std::string_view text) {
  return with_unit(parse_size(text), text, "500MiB or 10GiB");
}

}  // namespace logchute
