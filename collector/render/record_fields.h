// Prepares a record's fields for one output: removes the fields that the output is configured to
// drop, and makes the names unique.
#pragma once

#include <forward_list>
#include <span>
#include <string>
#include <vector>

#include "shared/record/fields.h"

namespace logchute {

// How an output needs the names of fields to be changed, besides making them valid UTF-8.
struct name_rules {
  void (*respell)(std::string& name) = nullptr;
  std::size_t longest = SIZE_MAX;  // if a limit is set, respell() must produce only ASCII
};

// If a name is repeated, the first field keeps it. A later field becomes NAME_2, NAME_3 and so on,
// or is left out if it has the same value as the first. Only one thread at a time may use this
// class.
class record_fields {
 public:
  // `dropped` has globs, which are compared with the names as they were logged.
  explicit record_fields(std::vector<std::string> dropped = {}, name_rules rules = {})
      : dropped_(std::move(dropped)), rules_(rules) {}

  // The result is valid until the next call, and only while the bytes that `item` points into
  // exist.
  std::span<const field> of(const record& item);

 private:
  std::string_view output_name(std::string_view name);
  [[nodiscard]] bool may_have_repeats() const;
  void rename_repeats();

  std::vector<std::string> dropped_;
  name_rules rules_;
  std::vector<field> result_;
  std::forward_list<std::string> copies_;  // the names in result_ that had to be changed
};

bool has_fields(const record& item);

// Whether the field is a float that JSON has no number for: "nan", "inf" or "-inf".
inline bool is_not_finite(const field& item) {
  return item.type == field_type::floating && item.value.back() > '9';
}

}  // namespace logchute
