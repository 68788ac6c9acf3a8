#include "collector/records/condition.h"

#include <fmt/format.h>

namespace logchute {
namespace {

std::string_view without_spaces(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

bool is_in_quotes(std::string_view text) {
  return text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
}

// Whether `path` ends with the components in `end`, as "src/net/tcp.cpp" ends with "net/tcp.cpp".
bool ends_path(std::string_view path, std::string_view end) {
  if (path.size() <= end.size() || !path.ends_with(end)) return false;
  const char before = path[path.size() - end.size() - 1];
  return before == '/' || before == '\\';
}

}  // namespace

condition::parts condition::split(std::string_view text) {
  const auto wrong = [&](std::string_view cause) {
    return error(
        fmt::format("\"{}\" {}; write 'KEY OP VALUE' in quotes, as in 'status>=500', where OP is "
                    "=, !=, <, <=, >, >= or ~",
                    text, cause));
  };
  const std::size_t at = text.find_first_of("=!<>~");
  if (at == std::string_view::npos) throw wrong("has no comparison");
  const std::string_view rest = text.substr(at);
  const bool two_letters =
      rest.starts_with("!=") || rest.starts_with("<=") || rest.starts_with(">=");
  parts result{without_spaces(text.substr(0, at)), rest.substr(0, two_letters ? 2 : 1)};
  const std::string_view after = rest.substr(result.comparison.size());
  // "==", "=>", "<>", "=~" and "~=" are mistakes, and not the start of a value.
  if (result.comparison == "!" || after.find_first_of(rest[0] == '~' ? "=" : "=<>~") == 0) {
    throw wrong("has an unknown comparison");
  }
  result.value = without_spaces(after);
  if (result.key.empty()) throw wrong("has no key");
  if (result.value.empty()) throw wrong("has no value (an empty one is written \"\")");
  if (is_in_quotes(result.value)) result.value = result.value.substr(1, result.value.size() - 2);
  return result;
}

condition::condition(const parts& typed)
    : key_(typed.key),
      comparison_(typed.comparison),
      value_(typed.value),
      number_(decimal::parse(typed.value)) {
  if (comparison_ == "~") expression_.emplace(value_);
}

bool condition::holds_for(const record& item) const {
  if (search_scope* scope = search_scope::current()) {
    constexpr std::uint64_t cost_of_a_byte = 16;
    scope->before_step(item.message, cost_of_a_byte * (item.extras.size() + 1));
  }
  bool holds = false;
  key_.find(item, [&](const field& found) { holds = accepts(found); });
  return holds;
}

std::partial_ordering condition::compare(const field& found) const {
  if (found.value == value_ || (key_.is_file() && ends_path(found.value, value_))) {
    return std::partial_ordering::equivalent;
  }
  if (found.type != field_type::integer && found.type != field_type::floating) {
    return found.value.compare(value_) <=> 0;
  }
  const std::optional<decimal> number = decimal::parse(found.value);
  if (!number || !number_) return std::partial_ordering::unordered;
  return *number <=> *number_;
}

bool condition::accepts(std::partial_ordering order) const {
  if (comparison_[0] == '!') return !std::is_eq(order);
  if (std::is_eq(order)) return comparison_.back() == '=';
  return (std::is_lt(order) && comparison_[0] == '<') ||
         (std::is_gt(order) && comparison_[0] == '>');
}

void add_condition_option(option_set& target, const std::string& name,
                          std::vector<std::string>& conditions) {
  target.repeated(
      name, "CONDITION", "Only records where this holds, as in 'status>=500'. May be repeated",
      [&](const std::string& typed) { conditions.push_back(checked_condition(typed)); });
}

}  // namespace logchute
