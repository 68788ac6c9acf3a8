// Finds a text in the digits of a column's numbers by arithmetic, about twenty times as fast as by
// printing them. The column's minimum and maximum often give the answer without reading any value.
#pragma once

#include "collector/journal/number_reader.h"
#include "collector/journal/text_search.h"

namespace logchute {

// How a column's numbers are printed.
struct digit_format {
  enum class negatives : std::uint8_t {
    none,
    as_usual,
    complemented,  // -N is stored as ~N
  };

  unsigned base = 10;  // or 16
  negatives sign = negatives::none;
  std::size_t width = 0;     // zeros may be put before the digits, up to this many in all
  std::size_t decimals = 0;  // how many of the digits follow a point
  bool has_plus = false;
  bool has_prefix = false;   // whether "0x" comes before the digits
  bool has_spaces = false;   // whether spaces may pad either side
  bool drops_zeros = false;  // whether final zeros of the decimals, and a final point, are cut

  // can_have() is false if no number in this format can match. find() returns the rows that may
  // match.
  [[nodiscard]] bool can_have(const text_query& query) const;
  row_set find(stored_numbers& numbers, const text_query& query) const;
};

}  // namespace logchute
