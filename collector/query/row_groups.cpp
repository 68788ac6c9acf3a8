#include "collector/query/row_groups.h"

namespace logchute {

void row_groups::enter_interval(std::int64_t time_ns) {
  start_ns_ = intervals_.start_of(time_ns);
  const auto length = static_cast<std::uint64_t>(intervals_.length.count());
  // The interval at INT64_MIN is shorter than the rest, so length_ = 0 makes add() check each row.
  length_ = length == 0 ? UINT64_MAX : start_ns_ == INT64_MIN ? 0 : length;
}

std::uint64_t row_groups::id_of_values(const rule& how, stored_chunk::row row) {
  std::optional<std::uint64_t> id;
  for (const auto& [column, ignores_numbers] : how.values) {
    const std::uint64_t next = column->texts != nullptr
                                   ? column->texts->id_of(row.in_template, ignores_numbers)
                                   : column->numbers->values()[row.in_template];
    id = id ? ids_of_pairs_.try_emplace({*id, next}, ids_of_pairs_.size()).first->second : next;
  }
  return id.value_or(0);
}

std::size_t row_groups::find_group(std::uint64_t values, stored_chunk::row row,
                                   std::int64_t time_ns) {
  const auto [found, is_new] =
      indexes_.try_emplace(key{row.origin, start_ns_, values}, groups_.size());
  if (is_new) groups_.push_back({row, 0, time_ns});
  return found->second;
}

}  // namespace logchute
