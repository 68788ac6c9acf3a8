// Counts records in groups, by keys and by intervals of time, in bounded memory.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "collector/query/time_intervals.h"
#include "collector/records/record_key.h"
#include "collector/render/output.h"

namespace logchute {

struct count_request {
  // Each is "logger", "level", "process", "template" or the text of a record_key.
  std::vector<std::string> keys;
  std::chrono::nanoseconds every{};  // the length of an interval, or 0 for no intervals
  std::int32_t utc_offset = 0;       // in seconds; the time zone that intervals align to
  std::uint64_t memory = 32 * MiB;
  // Of all counters in this process that have this flag, only one at a time may exceed 2 MiB.
  bool shares_memory = false;

  // These take text that a user has typed, and throw logchute::error if it is wrong.
  void add_key(const std::string& key);
  void set_every(const std::string& length);
};

// One group. Its views are valid until the counter changes.
struct count_row {
  std::int64_t start_ns = 0;                 // the start of the group's interval
  std::vector<std::optional<field>> values;  // one for each key; nothing if the records lack it
  std::uint64_t count = 0;
  std::string_view source;  // "FILE:LINE" of the log call, if a key is "template" and it is known
};

// When its memory is full, the counter drops the half of the groups with the lowest counts. So a
// large group is always in the result, however late it appears. For one thread at a time.
class record_counter {
 public:
  struct totals {
    std::uint64_t records = 0;
    std::uint64_t lost = 0;       // records reported as lost; not included in `records`
    std::uint64_t forgotten = 0;  // the records of dropped groups, which are in no row
    std::uint64_t error = 0;      // a row's count is too low by at most this
  };

  explicit record_counter(count_request request);

  // Whether the key is "logger", "level", "process" or "template", which are not record_keys.
  static bool is_own_key(std::string_view key);

  // Counts the record `count` times.
  void add(const record& item, std::uint64_t count = 1);
  void add_lost(std::uint64_t count) { total_.lost += count; }
  // add_saved() adds the counts that save() returned for a counter with the same request, even in
  // another process. It throws logchute::error if the bytes did not come from save().
  [[nodiscard]] std::string save() const;
  void add_saved(std::string_view saved);

  // The `most` largest groups, ordered by time and then from the largest.
  [[nodiscard]] std::vector<count_row> rows(std::uint64_t most) const;
  [[nodiscard]] std::size_t group_count() const { return groups_.size(); }
  [[nodiscard]] const totals& total() const { return total_; }
  [[nodiscard]] const count_request& request() const { return request_; }
  // The keys that no record had.
  [[nodiscard]] std::vector<record_key> absent_keys() const;

  // Writes one line: an object with "time" if there are intervals, the keys, and "count".
  void write_json(const count_row& row, output& out) const;

 private:
  struct column {
    record_key key;
    bool seen = false;
  };
  struct group {
    std::uint64_t count = 0;
    std::string source;
  };
  using group_map = std::unordered_map<std::string, group>;

  void add_value(column& from, const record& item);
  void add_to_group(std::uint64_t count);
  bool is_full();
  void forget_small_groups();
  [[nodiscard]] count_row row_of(const group_map::value_type& counted) const;

  count_request request_;
  std::vector<column> columns_;
  bool by_template_ = false;
  // A group's id is the start of its interval, and then a value_header and the text of each value.
  group_map groups_;
  std::string id_;
  std::string source_;
  std::uint64_t memory_ = 0;
  std::shared_ptr<void> large_share_;  // set if this is the one counter that may use more memory
  totals total_;
};

}  // namespace logchute
