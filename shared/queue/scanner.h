// Puts a queue's records in order, numbers them, and cuts them into batches.
//
// Each write takes a ticket, a number from a shared counter that orders the records. The scanner
// works in rounds. A round loads the ticket counter, scans the blocks, and takes the committed
// entries with lower tickets. Suppose that log call A returned before call B began. Then A was
// committed before B took its ticket, so no round takes B without A. The scanner never waits for a
// ticket whose entry is missing: that call has not returned, so its record may come later in the
// order.
//
// A busy writer may read the counter without incrementing it (kept_block.h). Its ticket then equals
// the counter, so no round could take its entry. The reader therefore increments the counter
// whenever a round has left entries behind.
#pragma once

#include "shared/queue/batch.h"
#include "shared/queue/block_watch.h"

namespace logchute {

class scanner {
 public:
  // The reader's scanner writes each sequence number into the queue, so that the order survives a
  // crash of the reader. The scanner of an observer, such as `logchute dump`, changes nothing.
  scanner(const mapped_queue& queue, bool is_reader);

  [[nodiscard]] std::uint64_t next_seq() const { return next_seq_; }
  // From now on, no record gets a sequence number below `seq`.
  void number_from(std::uint64_t seq) { floor_ = std::max(floor_, seq); }

  void start_round();
  [[nodiscard]] bool round_over() const { return round_over_; }
  [[nodiscard]] std::uint64_t round_ticket() const { return round_ticket_; }
  // Whether the scan has found entries that are too new to be taken before the next start_round().
  [[nodiscard]] bool has_later_entries() const { return !steps_.empty(); }
  // Returns the next batch of the entries that start_round() has found. The batch may be empty.
  batch take();

  // The addresses in the queue of the entries that the last take() went through, in order. This
  // includes entries that are not in the batch: those kept only for a crash report, and those that
  // an earlier reader has delivered.
  [[nodiscard]] std::span<const char* const> passed() const { return passed_; }

  block_watch& blocks() { return blocks_; }

 private:
  [[nodiscard]] std::uint64_t load_ticket() const;
  friend class merge;
  void take_run(block_cursor& cursor, std::uint64_t bound);
  bool take_step(block_cursor& step);
  bool has_room_for(std::uint64_t size, std::uint64_t growth = 0);
  void include(block_cursor& block, block_position from);
  void stamp(char* entry, std::uint64_t order) const;
  void give_number(const block_cursor& step);
  void take_chain(const layout::chain_body& body);

  const mapped_queue& queue_;
  bool is_reader_;
  std::uint64_t batch_limit_;
  block_watch blocks_;
  merge steps_;  // the entries that have been found but not yet taken, in order

  std::uint64_t start_seq_ = 1;  // earlier readers delivered the sequence numbers below this
  std::uint64_t next_seq_ = 1;
  std::uint64_t floor_ = 1;  // the lowest sequence number to give out; see number_from()
  std::uint64_t reported_;   // how many records have been reported as lost for lack of room
  std::uint64_t round_ticket_ = 0;
  bool round_over_ = true;

  batch batch_;
  std::vector<const char*> passed_;
  std::uint64_t copy_size_ = 0;  // the estimated size of batch_ when copied out of the queue
  std::uint64_t batch_number_ = 0;
  bool batch_closed_ = false;  // true if damage has ended batch_, so that it takes no more entries
};

}  // namespace logchute
