// Groups the rows (records) of a journal chunk that `logchute count` would count together. Only one
// record of each group then needs to be read.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "collector/journal/stored_chunk.h"
#include "collector/query/time_intervals.h"

namespace logchute {

// The rows of a group have the same interval of time, the same origin (template, logger, process
// and thread), and equal values in the columns that a `rule` names.
class row_groups {
 public:
  // What must be equal for the rows of one template.
  struct rule {
    struct value {
      const value_column* column;
      bool ignores_numbers;  // see stored_texts::id_of()
    };
    enum : std::uint8_t {
      each_alone,
      by_values,
      with_message,  // like by_values, but the group's record needs its message
    } kind = each_alone;
    std::vector<value> values;

    [[nodiscard]] bool needs_no_values() const { return kind == by_values && values.empty(); }
  };
  struct group {
    stored_chunk::row first;
    std::uint32_t count;
    std::int64_t time_ns;  // the time of the first row
  };

  // `rules` has one rule for each of stored_chunk::origins().
  row_groups(std::vector<const rule*> rules, const time_intervals& intervals)
      : rules_(std::move(rules)), intervals_(intervals), latest_(rules_.size()) {}

  void add(stored_chunk::row row, std::int64_t time_ns) {
    const rule& how = *rules_[row.origin];
    if (how.kind == rule::each_alone) return groups_.push_back({row, 1, time_ns});
    if (static_cast<std::uint64_t>(time_ns) - static_cast<std::uint64_t>(start_ns_) >= length_) {
      enter_interval(time_ns);
    }
    const std::uint64_t values = how.values.empty() ? 0 : id_of_values(how, row);
    latest_group& latest = latest_[row.origin];
    if (latest.index == SIZE_MAX || latest.start_ns != start_ns_ || latest.values != values) {
      latest = {start_ns_, values, find_group(values, row, time_ns)};
    }
    ++groups_[latest.index].count;
  }

  // In the order of their first rows.
  std::vector<group> finish() && { return std::move(groups_); }

 private:
  using key = std::tuple<std::uint32_t, std::int64_t, std::uint64_t>;
  // The group that was used last, cached to avoid a look-up in indexes_.
  struct latest_group {
    std::int64_t start_ns = 0;
    std::uint64_t values = 0;
    std::size_t index = SIZE_MAX;
  };

  void enter_interval(std::int64_t time_ns);
  std::uint64_t id_of_values(const rule& how, stored_chunk::row row);
  std::size_t find_group(std::uint64_t values, stored_chunk::row row, std::int64_t time_ns);

  std::vector<const rule*> rules_;
  time_intervals intervals_;
  std::int64_t start_ns_ = 0;  // the start of the time interval of the last row added
  std::uint64_t length_ = 0;   // the length of that interval; 0 before the first row
  std::vector<group> groups_;
  absl::flat_hash_map<key, std::size_t> indexes_;
  // The last group used for each origin (the rows with the same template, logger and thread).
  std::vector<latest_group> latest_;
  absl::flat_hash_map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> ids_of_pairs_;
};

}  // namespace logchute
