// The records that wait for one subscriber, and the order in which they are sent.
//
// The policy for a slow subscriber: wait, then evict. When the outbox is full, the thread that
// publishes records waits for a limited time, and never so long that an application's log call
// would wait. That thread then evicts records, lowest priority first. If all outboxes together use
// too much memory, it evicts at once from those with the oldest records. An evicted record is
// *deferred* if there is a journal: it is read again and sent later. Otherwise it is *dropped*, and
// a loss notice counts it.
//
// subscriber::offer() does the waiting, and stream_memory checks the total memory. In both cases,
// outbox::evict() defers or drops the records.
//
// There is a sub-queue for each priority, and each keeps its order. Once a record is deferred, its
// sub-queue and the lower ones are *behind*. They ignore push(), and the class catch_up refills
// them with stored records until they are up to date. A subscriber whose search is slow falls
// behind in the same way, even without a journal.
//
// The outbox does no I/O and reads no clock.
#pragma once

#include <array>
#include <chrono>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "collector/protocol/frame.h"
#include "collector/protocol/stream_options.h"
#include "collector/query/entry_run.h"

namespace logchute {

using instant = std::chrono::steady_clock::time_point;

// The protocol frames for one write to the subscriber, not yet encoded.
struct frame_batch {
  struct frame {
    frame_kind kind;
    position after;
    std::size_t pieces = 0;    // how many of frame_batch::pieces are its payload
    std::string_view whole{};  // in a fragment, the entry that it is cut from
  };
  std::vector<frame> frames;
  std::vector<std::string_view> pieces;
  std::vector<record_batch_ptr> owners;  // keep the bytes of `pieces` alive
  std::size_t bytes = 0;
};

class outbox {
 public:
  // A subscriber that lags by at most this time is keeping up, and gets small records in order.
  static constexpr std::chrono::milliseconds keeping_up{100};

  struct summary {
    std::array<std::uint64_t, 3> waiting_bytes{};
    std::uint64_t sent = 0;  // the number of records sent
    std::uint64_t missed = 0;
  };

  // `start` has the position in each queue at which new records will start. It must not be empty.
  outbox(const stream_options& options, bool ordered, cursor start, bool has_journal = false);

  // Adds earlier records, to be sent first and in order. Call it at most once, before any take().
  void replay(std::span<const entry_run> runs, instant now);
  // Adds `runs`, the records that the subscriber wants from a batch that ends at `end`. Then evicts
  // records until the outbox is within its memory budget.
  void push(std::span<const entry_run> runs, const position& end, instant now);
  [[nodiscard]] bool has_room_for(std::span<const entry_run> runs) const;
  // Announces records that the subscriber will never get. Notices with the same cause are combined.
  void miss(std::uint64_t records, const std::string& cause);
  // Handles records up to `end` that the publisher never saw. They are deferred or dropped, as if
  // evicted.
  void skip(std::uint64_t records, const position& end, const std::string& cause);
  // Evicts half of the bytes, including a partly sent record. False if the outbox holds no record.
  bool evict_half();

  // What catch_up needs to know about an outbox that is behind.
  struct lag {
    cursor reached;         // where to refill from; UINT64_MAX for a sub-queue that is not behind
    std::uint64_t rewinds;  // goes up when `reached` moves back, which invalidates a running refill
    bool drained;           // nothing waits in the sub-queues that are behind
    bool finishing;         // the subscription is ending; `subscriber` sets this
  };
  // Empties the outbox, so that catch_up refills it with all records after `after`, in order.
  void start_behind(cursor after);
  void fall_behind(priority from);
  // Says where catch_up should refill from. Returns nothing unless the outbox is behind, has little
  // left to send, and is being read.
  [[nodiscard]] std::optional<lag> wants_more() const;
  void refill(std::span<const entry_run> runs, position end, instant now);
  // Whether the sub-queues that are behind have been refilled exactly up to `end`.
  [[nodiscard]] bool stands_at(const cursor& end) const;
  void rejoin();
  [[nodiscard]] bool has_journal() const { return has_journal_; }
  [[nodiscard]] bool is_behind(priority rank) const { return rank >= first_behind_; }
  [[nodiscard]] std::uint64_t rewinds() const { return rewinds_; }

  // Fills an empty batch with about `room` bytes. It may exceed that by one record or fragment.
  void take(std::size_t room, instant now, frame_batch& out);
  // For each queue, adds a frame with no payload that gives the subscriber's position there.
  void add_positions(frame_kind kind, frame_batch& out) const;

  [[nodiscard]] bool empty() const { return held_ == 0 && notices_.empty(); }
  [[nodiscard]] instant oldest() const;
  [[nodiscard]] const summary& counts() const { return counts_; }

 private:
  struct queued_run : entry_run {
    std::int64_t arrival;  // the order across sub-queues; negative for replayed records
    instant queued;
    bool exempt = false;  // does not count towards the budget
  };
  using sub_queue = std::deque<queued_run>;

  struct notice {
    frame_kind kind;
    std::uint64_t seq;
    std::uint64_t records;
    std::string cause;
  };

  [[nodiscard]] std::uint64_t charged() const { return held_ - exempt_; }
  [[nodiscard]] std::uint64_t limit() const { return options_.budget + replay_allowance_; }
  [[nodiscard]] bool would_exempt(const entry_run& next) const;
  void account_for(queued_run& added);
  void remove(sub_queue& from, const sub_queue::iterator& which);
  bool evict_one(bool even_in_flight);
  sub_queue* with_newest(bool even_in_flight);
  void evict(const queued_run& victim, std::string_view why);
  bool defer_from(priority rank);
  [[nodiscard]] bool in_order() const { return ordered_ || replaying_; }

  [[nodiscard]] sub_queue* earliest(std::span<const priority> among);
  [[nodiscard]] sub_queue* choose(instant now);
  void take_notices(frame_batch& out);
  void take_front(sub_queue& from, std::size_t room, frame_batch& out);
  void take_fragment(frame_batch& out);
  void age(bool low_was_served, instant now);
  [[nodiscard]] position position_in(std::uint64_t identity) const;

  const stream_options& options_;
  const bool ordered_;
  const bool has_journal_;
  std::array<sub_queue, 3> queues_;
  std::vector<notice> notices_;
  cursor pushed_;  // how far push() and refill() have got in each queue
  std::int64_t arrivals_ = 0;
  summary counts_;

  std::uint64_t held_ = 0;    // the memory that is counted for all queued records
  std::uint64_t exempt_ = 0;  // the part of held_ for one large record outside the budget, or 0
  std::uint64_t replay_allowance_ = 0;  // extra budget, until the earlier records have been sent

  std::size_t first_behind_ = priorities.size();  // this priority and all lower ones are behind
  std::uint64_t rewinds_ = 0;
  // Whether take() was called since records were last evicted to be read again later. A stalled
  // subscriber must not be refilled.
  bool taken_from_ = false;
  bool replaying_ = false;  // refill() is adding the earlier records that were asked for
  std::int64_t replayed_ = INT64_MIN;

  // The next three members describe the first item of the low-priority sub-queue: how many of its
  // bytes have been sent, how long other records have delayed it, and whether it gets a fragment in
  // every write.
  std::size_t sent_ = 0;
  std::chrono::nanoseconds stalled_{};
  bool promoted_ = false;
  instant last_take_{};
};

}  // namespace logchute
