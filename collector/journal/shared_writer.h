// An id, such as that of a request, often appears in several log statements, and so in several
// columns of a journal chunk. The first of those columns stores the id. The others store its index
// among the values of the earlier columns. All columns are in the order of their records, so that
// index changes little from row to row, and the difference takes only a few bits.
#pragma once

#include <algorithm>

#include "collector/journal/number_writer.h"

namespace logchute {

namespace detail {

// Estimates the bits that values[i] takes if it is stored in full, and not as a reference.
inline std::size_t bits_alone(std::span<const std::uint64_t> values, std::size_t i) {
  return std::bit_width(to_zigzag(values[i] - values[i - 1]));
}
// A long string is unlikely to be an id, so it counts as 0, which keeps its column unshared.
inline std::size_t bits_alone(std::span<const std::string_view> values, std::size_t i) {
  return values[i].size() > 64 ? 0 : 3 * values[i].size();
}

// Estimates from a sample whether references to earlier columns would make this column smaller.
template <class Value>
value_sharing choose_sharing(std::span<const Value> values, const earlier_values<Value>& earlier) {
  const std::size_t samples = std::min<std::size_t>(values.size() - 1, 32);
  const std::size_t stride = (values.size() - 1) / samples;
  std::size_t alone = 0;
  std::size_t shared = 0;
  for (std::size_t i = 1; i <= samples * stride; i += stride) {
    const std::size_t bits = bits_alone(values, i);
    const auto place = earlier.find(values[i]);
    const auto before = earlier.find(values[i - 1]);
    alone += bits;
    if (place && before) {
      shared += std::bit_width(to_zigzag(*place - *before)) + 1;
    } else {
      shared += place ? 10 : bits + 1;
    }
  }
  if (alone < 12 * samples) return value_sharing::none;
  return shared < alone * 3 / 4 ? value_sharing::used : value_sharing::offered;
}

}  // namespace detail

// Writes a column whose values may be references to the values of earlier columns.
// write_rest(values) must store the values that are new. Each row gets a code: 0 for a new value,
// or else 1 + the zigzag-encoded difference between its index and that of the previous reference.
template <class Value, class Write>
void write_shared(std::span<const Value> values, column_writer& out, Write write_rest) {
  if (values.size() < least_to_share) return write_rest(values);
  auto& earlier = out.earlier<Value>();
  const value_sharing sharing = detail::choose_sharing(values, earlier);
  out.number(static_cast<std::uint64_t>(sharing));

  std::vector<Value> rest;
  if (sharing == value_sharing::used) {
    number_list references;
    references.reserve(values.size());
    std::uint64_t previous = 0;
    for (const Value& value : values) {
      const auto place = earlier.find(value);
      references.push_back(place ? to_zigzag(*place - std::exchange(previous, *place)) + 1 : 0);
      if (!place) rest.push_back(value);
    }
    out.number(rest.size());
    write_numbers(references, out);
    values = rest;
  }
  write_rest(values);
  if (sharing != value_sharing::none) earlier.add(values);
}

inline void write_shared_numbers(std::span<const std::uint64_t> values, column_writer& out) {
  write_shared(values, out, [&](std::span<const std::uint64_t> rest) { write_numbers(rest, out); });
}

}  // namespace logchute
