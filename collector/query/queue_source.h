// Lets a record_reader read the records that wait in a queue. They stay in the queue.
#pragma once

#include "collector/query/history_source.h"
#include "shared/queue/mapped_queue.h"

namespace logchute {

// A queue can be read only forwards, in one pass. read_all() passes on each batch at once. For
// next(), or for the last N records, the source first copies the records that it may need.
class queue_source final : public history_source {
 public:
  explicit queue_source(const mapped_queue& queue);

  // The sequence number of the first record in the queue.
  [[nodiscard]] std::uint64_t first_seq() const { return start().positions().front().least(); }
  // After reading: the number after the last record, or first_seq() if no record waits.
  [[nodiscard]] std::uint64_t next_seq() const { return std::max(first_seq(), next_seq_); }

  void seek(const filter& matching, const read_request& request) override;
  std::optional<read_step> next() override;
  void read_all(const step_callback& visit) override;
  [[nodiscard]] std::string why_missing(std::uint64_t first, std::uint64_t last) const override;

 private:
  void scan(const step_callback& visit, bool borrow);
  void copy_matches(std::uint64_t at_least);

  const mapped_queue& queue_;
  std::uint64_t next_seq_ = 0;
  const filter* matching_ = nullptr;
  bool borrow_ = false;
  bool scanned_ = false;
  std::deque<std::pair<record_batch_ptr, std::uint64_t>> copies_;  // each with its entry count
};

}  // namespace logchute
