// One `--where` option: a key, a comparison and a value. docs/tail.md gives the rules.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/base/option_set.h"
#include "collector/records/decimal.h"
#include "collector/records/pattern.h"
#include "collector/records/record_key.h"

namespace logchute {

class condition {
 public:
  // Throws logchute::error if the text is not "KEY OP VALUE".
  explicit condition(std::string_view text) : condition(split(text)) {}

  // False if the record lacks the key. Within a search_scope, it may throw search_abandoned.
  [[nodiscard]] bool holds_for(const record& item) const;
  [[nodiscard]] const record_key& key() const { return key_; }

  // The other functions let a search decide from a journal's columns, without rebuilding records.
  [[nodiscard]] const std::string& value() const { return value_; }
  [[nodiscard]] bool value_is_number() const { return number_.has_value(); }
  [[nodiscard]] bool wants_equal() const { return comparison_ == "="; }
  // Null unless the comparison is "~".
  [[nodiscard]] const pattern* expression() const { return expression_ ? &*expression_ : nullptr; }
  [[nodiscard]] bool accepts(const field& found) const {
    return expression_ ? expression_->found_in(found.value) : accepts(compare(found));
  }
  // Whether the condition holds for a field that is less than, equal to or greater than value(), as
  // `order` says. The comparison must not be "~".
  [[nodiscard]] bool accepts(std::partial_ordering order) const;

 private:
  struct parts {
    std::string_view key;
    std::string_view comparison;
    std::string_view value;
  };

  static parts split(std::string_view text);
  explicit condition(const parts& typed);
  [[nodiscard]] std::partial_ordering compare(const field& found) const;

  record_key key_;
  std::string comparison_;
  std::string value_;
  std::optional<decimal> number_;      // if the value is a number
  std::optional<pattern> expression_;  // if the comparison is "~"
};

// Returns `text` if it is a valid condition, and throws logchute::error if not.
inline std::string checked_condition(const std::string& text) {
  static_cast<void>(condition(text));
  return text;
}

// Adds an option that appends each condition that it is given to `conditions`.
void add_condition_option(option_set& target, const std::string& name,
                          std::vector<std::string>& conditions);

}  // namespace logchute
