// The most recent record batches, which the collector keeps in memory for subscribers.
#pragma once

#include <deque>
#include <optional>

#include "collector/protocol/stream_options.h"
#include "collector/query/memory_meter.h"
#include "collector/query/record_reader.h"

namespace logchute {

// The newest record batches, with no gap among them. Adding a batch looks only at its first record.
class history {
 public:
  struct snapshot {
    cursor start;
    cursor end;
    std::vector<record_batch_ptr> record_batches;
    std::optional<std::int64_t> complete_since_ns;  // no record from this time on has been dropped

    [[nodiscard]] bool starts_by(std::int64_t time_ns) const {
      return complete_since_ns && *complete_since_ns <= time_ns;
    }
  };

  history(const stream_options& options, const position& start)
      : options_(options), start_(start), end_(start) {}

  void add(const record_batch_ptr& records);
  // Formats the log calls that are still unformatted. Call this before reading from history.
  void format_all(const std::function<record_batch_ptr(record_batch_ptr)>& format);
  // Notes that records are missing. All earlier batches are dropped, so that no gap remains.
  void skip(const record_batch& gap);

  [[nodiscard]] snapshot take_snapshot(bool with_batches) const;
  // A snapshot with only the next few batches after the cursor. It has no batches if history does
  // not reach back to the cursor.
  [[nodiscard]] snapshot snapshot_after(const cursor& reached) const;
  [[nodiscard]] const cursor& end() const { return end_; }
  // The memory of the one very large record that does not count towards --history.
  [[nodiscard]] std::uint64_t oversized_weight() const {
    return oversized_ ? weight_of(*oversized_) : 0;
  }

  // Returns the newest record with the sequence number `seq`.
  [[nodiscard]] std::optional<found_record> find(std::uint64_t seq) const;

 private:
  void drop_oldest();

  const stream_options& options_;
  std::deque<record_batch_ptr> record_batches_;
  std::uint64_t weight_ = 0;  // the memory of record_batches_, without oversized_
  cursor start_;
  cursor end_;
  std::int64_t latest_dropped_ns_ = INT64_MIN;

  // newest_large_ and oversized_ are kept even after history has dropped them, since a notice may
  // have told a subscriber to fetch their records with `logchute show`.
  record_batch_ptr newest_large_;
  record_batch_ptr oversized_;     // the newest batch that is larger than half of --history
  bool oversized_listed_ = false;  // oversized_ is also in record_batches_
};

}  // namespace logchute
