// Searches a journal column by the text that its values have in a message or a field.
#pragma once

#include <memory>

#include "collector/deferred/format_plan.h"
#include "collector/journal/digit_search.h"
#include "collector/journal/value_column.h"
#include "collector/records/condition.h"
#include "sink/call_fields.h"

namespace logchute {

// One value that varies among the records of a log statement, and the way in which it is printed.
class printed_value {
 public:
  // A string that is printed as it is.
  explicit printed_value(std::size_t column) : column_(column) {}
  // An argument that is printed with a format spec, such as ".2f". The spec must be one that the
  // collector can format for this type (sink/format_reader.h).
  printed_value(std::size_t column, detail::argument_type type, std::string_view spec);

  // The index of this value's column, among the columns of its log statement.
  [[nodiscard]] std::size_t column() const { return column_; }

  // can_have() is false if no value of this type can match. find() returns the rows that may match.
  [[nodiscard]] bool can_have(const text_query& query) const;
  [[nodiscard]] row_set find(const value_column& values, const text_query& query) const;

  // Returns the rows for which a `--where` condition may hold. `as_field` says how the value
  // becomes a field. The condition must not be a regular expression ("~").
  [[nodiscard]] row_set where(const value_column& values, const detail::call_field& as_field,
                              const condition& wanted) const;

 private:
  [[nodiscard]] std::optional<digit_format> digits_of(const value_column& values) const;
  // The slow way, which prints each value.
  [[nodiscard]] row_set where_printed(const value_column& values,
                                      stored_texts::text_test test) const;
  [[nodiscard]] row_set compare_numbers(const value_column& values, const condition& wanted,
                                        stored_texts::text_test test) const;
  [[nodiscard]] bool passes(std::uint64_t bits, const char* text,
                            stored_texts::text_test test) const;

  std::size_t column_;
  std::unique_ptr<format_plan> plan_;   // null for a string that is printed as it is
  std::optional<digit_format> digits_;  // set if the numbers can be searched without formatting
  std::string letters_;  // the characters that the value's text can have; empty if unknown
  std::size_t most_digits_ = SIZE_MAX;  // the most consecutive digits in the value's text
};

}  // namespace logchute
