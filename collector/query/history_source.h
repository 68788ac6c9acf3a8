// Lets a record_reader read record batches that are in memory.
#pragma once

#include <deque>

#include "collector/query/history.h"

namespace logchute {

// Reads a snapshot of history (the recent batches). Only weak pointers are kept, so a slow search
// holds no memory. The caller must keep the snapshot alive while reading forwards.
class history_source : public batch_source {
 public:
  // `advice` is appended to the text that explains a gap.
  explicit history_source(const history::snapshot& from, std::string advice = "");

  // After a search for the last N records, returns a cursor just before the earliest match. If a
  // batch was freed before it could be searched, returns the start of the snapshot instead. A
  // subscriber that starts there is told how many records are gone, since some may have matched.
  [[nodiscard]] const cursor& before_matches() const { return before_matches_; }

  void seek(const filter& matching, const read_request& request) override;
  std::optional<record_batch_ptr> previous() override;
  void start_at(const record_batch& records, std::size_t offset) override;
  std::optional<read_step> next() override;
  [[nodiscard]] std::string why_missing(std::uint64_t first, std::uint64_t last) const override;

 protected:
  [[nodiscard]] const cursor& start() const { return start_; }
  void add(const record_batch_ptr& records) { unsearched_.push_back(records); }

 private:
  struct batch_part {
    std::weak_ptr<const record_batch> records;
    std::size_t offset = 0;
  };

  cursor start_;
  cursor before_matches_;
  std::string advice_;
  bool searches_ = false;
  // Where each queue starts. next() returns each start as a step without records, so that the
  // reader can count the records that are missing before that start.
  std::deque<position> unreported_starts_;
  std::deque<std::weak_ptr<const record_batch>> unsearched_;
  std::weak_ptr<const record_batch> searched_last_;
  std::deque<batch_part> with_matches_;
};

}  // namespace logchute
