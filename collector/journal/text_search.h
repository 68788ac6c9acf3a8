// Finds a fixed text in records that are stored as columns, without rebuilding the records' text.
//
// A search may find too many rows, but never too few. Whoever reads the records then applies the
// real filter to them.
#pragma once

#include <span>
#include <string_view>

#include "collector/journal/row_set.h"

namespace logchute {

// A text to find, ignoring the case of ASCII letters.
struct text_query {
  std::string_view text;  // in lower case
  bool at_start = false;  // the text must be at the start of the value
  bool at_end = false;

  [[nodiscard]] bool is_in(std::string_view value) const;
};

// A column whose values are printed as text.
class searchable {
 public:
  virtual row_set find(const text_query& query) = 0;
  // False if no value of this type can match, like a letter in a decimal number. Reads no data.
  [[nodiscard]] virtual bool can_have(const text_query& /*query*/) const { return true; }

 protected:
  ~searchable() = default;
};

// Searches rows that are made of texts[0], a value of columns[0], texts[1], and so on. There is one
// text more than there are columns. A match may span any number of them.
row_set find_in_sequence(std::span<const std::string_view> texts,
                         std::span<searchable* const> columns, const text_query& query);

}  // namespace logchute
