// Splits a line of logfmt (key=value pairs) into its names and typed values.
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "collector/input/line_formats.h"

namespace logchute {
namespace {

// Removes and returns the text before the first character that is in `ends`.
std::string_view take_until(std::string_view& rest, std::string_view ends) {
  const std::string_view taken = rest.substr(0, rest.find_first_of(ends));
  rest.remove_prefix(taken.size());
  return taken;
}

// `rest` starts with the opening quote. Returns nothing if there is no closing quote.
std::optional<std::string> take_quoted(std::string_view& rest) {
  std::size_t end = 1;
  while (end < rest.size() && rest[end] != '"') end += rest[end] == '\\' ? 2 : 1;
  if (end >= rest.size()) return {};
  const std::string written(rest.substr(1, end - 1));
  rest.remove_prefix(end + 1);
  // If an escape is invalid, as in "C:\Users", assume that the text has no escapes at all.
  std::string unescaped;
  return absl::CUnescape(written, &unescaped) ? unescaped : written;
}

// Only JSON's forms of a number count as numbers. So 007 and an id of 30 digits stay strings.
field_type type_of_unquoted(std::string_view value) {
  if (is_valid_value(field_type::boolean, value)) return field_type::boolean;
  if (is_valid_value(field_type::integer, value)) return field_type::integer;
  double parsed = 0;
  // Without a point or a signed exponent, 12e45 is more often a hexadecimal id than a number.
  const bool is_float = is_valid_value(field_type::floating, value) &&
                        value.find_first_of(".+-", 1) != std::string_view::npos &&
                        absl::SimpleAtod({value.data(), value.size()}, &parsed) &&
                        std::isfinite(parsed);
  return is_float ? field_type::floating : field_type::string;
}

field unquoted_field(std::string_view name, std::string_view value) {
  // These are Go's spellings, and logfmt comes from Go.
  if (value == "NaN") return {name, field_type::floating, "nan"};
  if (value == "+Inf") return {name, field_type::floating, "inf"};
  if (value == "-Inf") return {name, field_type::floating, "-inf"};
  return {name, type_of_unquoted(value), value};
}

}  // namespace

bool read_logfmt_line(std::string_view line, member_visitor visit) {
  if (line.find('\r') != std::string_view::npos) return false;  // it is several lines
  for (bool any = false;; any = true) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (line.empty()) return any;
    const std::string_view name = take_until(line, " \t=\"");
    if (name.empty() || line.starts_with('"')) return false;
    if (!line.starts_with('=')) {
      if (!any) return false;
      visit({name, field_type::boolean, "true"});
      continue;
    }
    line.remove_prefix(1);
    if (!line.starts_with('"')) {
      visit(unquoted_field(name, take_until(line, " \t")));
    } else if (const auto value = take_quoted(line); value && take_until(line, " \t").empty()) {
      visit({name, field_type::string, *value});
    } else {
      return false;
    }
  }
}

}  // namespace logchute
