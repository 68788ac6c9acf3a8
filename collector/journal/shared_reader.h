// Reads the columns of shared_writer.h.
#pragma once

#include <algorithm>
#include <functional>

#include "collector/journal/number_reader.h"

namespace logchute {

// read_rest(count, in) returns what write_rest() stored.
template <class Value, class Read>
std::vector<Value> read_shared(std::size_t count, column_reader& in, Read read_rest) {
  if (count < least_to_share) return read_rest(count, in);
  const auto sharing = static_cast<value_sharing>(in.count(2));
  const number_list references = read_numbers(sharing == value_sharing::used ? count : 0, in);
  const auto referred =
      static_cast<std::size_t>(std::ranges::count_if(references, std::identity()));
  std::vector<Value> rest = read_rest(count - referred, in);
  if (sharing == value_sharing::none) return rest;

  in.spend(2 * std::uint64_t{count} * sizeof(Value));
  std::vector<Value>& earlier = in.earlier<Value>();
  std::vector<Value> values;
  values.reserve(references.size());
  std::uint64_t place = 0;
  auto next = rest.begin();
  for (const std::uint64_t reference : references) {
    if (reference != 0) place += from_zigzag(reference - 1);
    require_sound(reference == 0 || place < earlier.size());
    values.push_back(reference == 0 ? *next++ : earlier[static_cast<std::size_t>(place)]);
  }
  earlier.insert(earlier.end(), rest.begin(), rest.end());
  return sharing == value_sharing::used ? values : rest;
}

inline number_list read_shared_numbers(std::size_t count, column_reader& in) {
  return read_shared<std::uint64_t>(count, in, read_numbers);
}

}  // namespace logchute
