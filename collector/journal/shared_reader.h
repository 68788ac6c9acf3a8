// Reads journal columns that may refer to values in earlier columns (see shared_writer.h).
#pragma once

#include <algorithm>

#include "collector/journal/number_reader.h"

namespace logchute {

// Says where the values of a column are, if they are spread over several other columns (the parts).
template <class Column>
struct value_places {
  struct place {
    std::uint32_t part;
    std::uint32_t row;
  };
  std::span<Column*> parts;
  std::span<place> places;
};

// A column of references to earlier values, and the inner column, which has the new values.
template <class Column>
struct shared_references {
  stored_numbers& references;
  Column& inner;
  std::size_t earlier_count;  // how many earlier columns it may refer to

  // Returns the column and the row that hold each value. The result lists only the inner column and
  // the earlier columns that are referred to.
  [[nodiscard]] value_places<Column> resolve(column_reader& in) const {
    const auto& earlier = in.earlier<Column>();
    const auto codes = references.values();
    const auto places = in.allocate<typename value_places<Column>::place>(codes.size());
    std::vector<Column*> parts{&inner};
    std::vector<std::uint32_t> part_of;  // for each earlier column, its index in `parts`, or 0
    std::uint32_t next_inner = 0;
    std::uint64_t index = 0;
    std::size_t column = 0;
    for (std::size_t i = 0; i < codes.size(); ++i) {
      if (codes[i] == 0) {
        places[i] = {0, next_inner++};
        continue;
      }
      index += from_zigzag(codes[i] - 1);
      require_sound(index < earlier.starts[earlier_count]);
      if (part_of.empty() || index < earlier.starts[column] ||
          index >= earlier.starts[column + 1]) {
        column = std::ranges::upper_bound(earlier.starts, index) - earlier.starts.begin() - 1;
        part_of.resize(earlier.columns.size());
        if (part_of[column] == 0) {
          part_of[column] = static_cast<std::uint32_t>(parts.size());
          parts.push_back(earlier.columns[column]);
        }
      }
      places[i] = {part_of[column], static_cast<std::uint32_t>(index - earlier.starts[column])};
    }
    require_sound(next_inner == inner.size());
    return {in.copy(std::span(parts)), places};
  }
};

// Reads a column that may refer to earlier values. read_inner(count, in) must read what the
// writer's write_rest() stored. If the column has references, the result is a `Shared`, which is
// made from shared_references and the reader.
template <class Column, class Shared, class Read>
Column& read_shared(std::size_t count, column_reader& in, Read read_inner) {
  const auto sharing = static_cast<value_sharing>(count < least_to_share ? 0 : in.count(2));
  if (sharing == value_sharing::none) return read_inner(count, in);

  earlier_columns<Column>& earlier = in.earlier<Column>();
  const std::size_t columns_before = earlier.columns.size();
  const bool refers = sharing == value_sharing::used;
  const std::size_t inner_count = refers ? in.count(count) : count;
  stored_numbers* const references = refers ? &read_numbers(count, in) : nullptr;
  Column& inner = read_inner(inner_count, in);
  earlier.columns.push_back(&inner);
  earlier.starts.push_back(earlier.starts.back() + inner_count);
  if (!refers) return inner;
  return in.make<Shared>(shared_references<Column>{*references, inner, columns_before}, in);
}

}  // namespace logchute
