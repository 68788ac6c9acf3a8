// Prints floats for specs such as "{:.2f}". It gives the same digits as a general method, and is
// ten times faster.
#pragma once

#include <absl/numeric/int128.h>
#include <fmt/compile.h>

#include <array>
#include <bit>
#include <cstdint>

#include "shared/util/bytes.h"

namespace logchute {

// Writes at most 20 bytes and returns their end.
template <class Integer>
LOGCHUTE_ALWAYS_INLINE char* put_decimal(char* to, Integer value) {
  return fmt::format_to(to, FMT_COMPILE("{}"), value);
}

constexpr std::uint32_t max_fixed_point_precision = 19;

// Prints the value's exact decimal expansion, rounded half to even. Writes at most 41 bytes and
// returns their end. Returns null if the value is not finite, or is too large for this method.
inline char* put_fixed_point(char* to, double value, std::uint32_t precision) {
  static constexpr auto powers = [] {
    std::array<std::uint64_t, max_fixed_point_precision + 1> table{1};
    for (std::size_t i = 1; i < table.size(); ++i) table[i] = table[i - 1] * 10;
    return table;
  }();
  constexpr std::uint64_t hidden_bit = std::uint64_t{1} << 52;

  // The value is its mantissa divided by 2^shift. That is not exact for a subnormal number, but
  // such a number prints as 0 anyway.
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const int shift = std::min(1075 - static_cast<int>(bits >> 52 & 0x7ff), 127);
  if (shift <= 0) return nullptr;
  const absl::uint128 scaled = absl::uint128(bits % hidden_bit + hidden_bit) * powers[precision];
  const std::uint64_t odd = absl::Uint128Low64(scaled >> shift) % 2;
  const absl::uint128 rounded = (scaled + (absl::uint128(1) << (shift - 1)) - 1 + odd) >> shift;
  if (absl::Uint128High64(rounded) != 0) return nullptr;

  const std::uint64_t digits = absl::Uint128Low64(rounded);
  if (bits >> 63 != 0) to = store(to, '-');
  to = put_decimal(to, digits / powers[precision]);
  if (precision == 0) return to;
  *to = '.';
  std::uint64_t fraction = digits % powers[precision];
  for (std::uint32_t place = precision; place > 0; --place, fraction /= 10) {
    to[place] = static_cast<char>('0' + fraction % 10);
  }
  return to + precision + 1;
}

}  // namespace logchute
