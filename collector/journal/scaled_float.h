// A scaled column stores floats as integers. N from 0 to 2^50 - 1 means N / 10^decimals, and ~N
// means the negative of that (so ~0 is -0.0). Any other number is the bits of a double.
#pragma once

#include <array>
#include <bit>

#include "collector/deferred/fixed_point.h"

namespace logchute {

constexpr std::int64_t scaled_limit = std::int64_t{1} << 50;
constexpr std::size_t most_decimals = max_fixed_point_precision;
// Stored instead of a column's number of decimals, if the column holds unscaled doubles.
constexpr std::size_t not_scaled = most_decimals + 1;

// A double holds each of these powers exactly.
inline constexpr auto powers_of_ten = [] {
  std::array<double, most_decimals + 1> table{1};
  for (std::size_t i = 1; i < table.size(); ++i) table[i] = table[i - 1] * 10;
  return table;
}();

inline double unscale(std::uint64_t stored, std::size_t decimals) {
  const auto number = static_cast<std::int64_t>(stored);
  if (decimals == not_scaled || number >= scaled_limit || number < -scaled_limit) {
    return std::bit_cast<double>(stored);
  }
  const double size = static_cast<double>(number < 0 ? ~number : number) / powers_of_ten[decimals];
  return number < 0 ? -size : size;
}

}  // namespace logchute
