// The batches that have been taken from the queue and not yet delivered to every output. Each
// output reads them in order through its own consumer, so a stalled output delays no other. A batch
// stays in the queue until every consumer has passed it. Small batches that wait for a slow output
// are joined, to save memory. Safe to share between threads.
//
// The streams (live subscribers) share one consumer, which must never make writers wait. The other
// outputs are called destinations. Batches that only the streams still need may use as much of the
// queue as is free. Beyond that, or when a writer is short of room, the batches are revoked: they
// leave the queue, even if the streams' thread is busy. The streams then get copies of the newest
// revoked batches, and a gap in place of the rest.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <vector>

#include "collector/deferred/lazy_batch.h"
#include "collector/platform/mutex.h"
#include "collector/records/record_batch.h"
#include "shared/queue/batch.h"

namespace logchute {

using queue_ptr = std::shared_ptr<const mapped_queue>;

// When the queue is full, a stalled output skips only records that another output of the same kind
// has written.
enum class output_kind : std::uint8_t { streams, file, large_file, crash_folder };

class backlog {
 public:
  using clock = std::chrono::steady_clock;

  struct delivery {
    queue_ptr queue;
    record_batch_ptr records;
    std::optional<std::uint64_t> completes;  // see batch::completes
    // Only for the streams. If not 0, this delivery is a gap of that many bytes, and `records`
    // holds only the gap's sequence numbers.
    std::uint64_t revoked_bytes = 0;
  };

  // Numbers the batches in the order in which they were pushed.
  using batch_index = std::uint64_t;

  class consumer {
   public:
    consumer(backlog& owner, output_kind kind, batch_index start)
        : owner_(owner), kind_(kind), position_(start) {}

    // Marks the previous delivery as done, and waits for the next. Returns nothing at the deadline,
    // after interrupt(), and after stop().
    std::optional<delivery> next(clock::time_point deadline = clock::time_point::max());
    // Returns the current batch and those that follow it, up to about `size` bytes. They all become
    // the current delivery. During a burst it waits for them, but at most 2 ms for each.
    std::vector<record_batch_ptr> enlarge(const delivery& current, std::uint64_t size);
    // Calls pass(). If this consumer is then far ahead of a busy destination, waits a few
    // milliseconds. Otherwise its copies of batches would be freed before that destination could
    // use them, and each batch would be copied and formatted twice. The streams call this while
    // they have no subscriber.
    void wait_for_destinations();
    // Marks the current delivery as done, so that its batches may leave the queue.
    void pass();
    // Sleeps before a retry. Returns false, early, if the consumer is stopped.
    bool pause(clock::duration time);

    // From now on, log calls below this level may be delivered unformatted. A destination that sets
    // `no_level` (above all levels) gets no call formatted, even if another output wants the text.
    void set_threshold(format_threshold threshold);
    void format_all(record_batch_ptr& records) {
      records = logchute::format_all(records, expander_);
    }

    void interrupt();
    // Ends the deliveries. The batches that this consumer has not passed stay in the backlog.
    void stop();
    [[nodiscard]] bool stopped() const { return stopped_.load(); }
    // Skips to batch `start`. Call this only before the first delivery.
    void move_to(batch_index start);
    // The first batch that this consumer has not passed.
    [[nodiscard]] batch_index place() const;
    // The sequence number of this consumer's next record from that queue. Nothing if no batch of
    // that queue was ever pushed.
    [[nodiscard]] std::optional<std::uint64_t> next_seq(const mapped_queue& queue) const;

    // Call during a long write, so that this consumer does not count as stalled.
    void note_progress() { moved_at_.store(clock::now(), std::memory_order_relaxed); }
    // The time since the current delivery last made progress; zero between deliveries.
    [[nodiscard]] clock::duration stalled_for() const;
    // How many records this consumer has skipped because it was stalled while the queue was full.
    [[nodiscard]] std::uint64_t skipped() const { return skipped_.load(); }

   private:
    friend class backlog;
    delivery take_following(platform::mutex_lock& lock) ABSL_NO_THREAD_SAFETY_ANALYSIS;
    // False for a destination that wants all calls unformatted while another output wants text.
    // Such a destination makes its own copies.
    [[nodiscard]] bool shares_copies() const ABSL_NO_THREAD_SAFETY_ANALYSIS;

    backlog& owner_;
    output_kind kind_;
    std::atomic<std::uint64_t> skipped_ = 0;
    expander expander_;
    std::uint64_t delivery_size_ = 0;  // the sum of the current delivery's batch::copy_size

    // owner_.mutex_ guards the next six members. They have no annotation, because Clang cannot see
    // that owner_.mutex_ is the same mutex that the backlog's own functions hold.
    batch_index position_;           // the first batch that is not yet passed
    batch_index after_current_ = 0;  // the batch that follows the current delivery
    batch_index last_ = UINT64_MAX;  // where this consumer stops
    bool copying_ = false;           // its thread is reading the queue's memory, without the lock
    bool interrupted_ = false;
    format_threshold threshold_ = kind_ == output_kind::streams ? no_level : 0;

    std::atomic<bool> stopped_ = false;
    std::atomic<clock::time_point> moved_at_{clock::time_point::max()};
  };
  using consumer_ptr = std::shared_ptr<consumer>;

  // A writer in a container may use no more of a queue than `memory_quota`.
  explicit backlog(std::uint64_t memory_quota = UINT64_MAX) : memory_quota_(memory_quota) {}

  // The new consumer starts at the oldest batch in the backlog. At most one may be of kind
  // `streams`.
  consumer_ptr add_consumer(output_kind kind);
  // Makes these consumers stop after the last batch pushed so far. Returns the index that follows.
  batch_index stop_at_end(const std::vector<consumer*>& leaving);
  // Stops the consumer, and frees the batches that only it needed. Another consumer must remain.
  void remove_consumer(consumer& leaving);

  // Sets the labels to add and the fields to drop, for the batches that are pushed from now on.
  void set_field_rules(field_rules rules);

  void push(queue_ptr queue, batch records);
  // Returns that queue's batches that no consumer needs any more, in order. If the batches that
  // only the streams still need use too much of the queue, they are returned too.
  std::vector<batch> take_finished(const mapped_queue& queue);

  // Call when writers are about to lose records. Each stalled output skips some batches that
  // another output of its kind has written. The stalled output later sees the gap in the sequence
  // numbers, and writes a loss notice.
  void move_stalled_files_on();

  // Whether the streams can wait for a slow subscriber without risking a gap for the others.
  [[nodiscard]] bool streams_may_wait() const;

 private:
  // The most memory for cached copies of batches. A consumer that is further behind copies again.
  static constexpr std::uint64_t most_kept = 40 * MiB;

  struct queued_batch {
    queue_ptr queue;
    batch records;
    std::shared_ptr<const field_rules> rules;  // null if there are none
    std::uint64_t offset = 0;                  // the size of all batches before it
    platform::mutex copy_mutex;
    std::weak_ptr<const record_batch> copy;
    format_threshold threshold = 0;  // the lowest level that is formatted in `copy`
    record_batch_ptr kept;           // keeps `copy` alive for consumers that are a little behind
  };

  static record_batch_ptr new_copy(const queued_batch& wanted, format_threshold threshold,
                                   expander& expand);
  // Returns a copy of the batch in which log calls of level `own` and above are formatted. A new
  // copy is formatted from level `lowest` up, which suits every consumer, so all can share it.
  static record_batch_ptr copy_of(queued_batch& wanted, format_threshold own,
                                  format_threshold lowest, expander& expand);
  [[nodiscard]] format_threshold lowest_threshold() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void drop_copy(queued_batch& passed) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void trim_copies(batch_index before, std::uint64_t to_size) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void join_between(batch_index from, batch_index to) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void finish_passed() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  [[nodiscard]] batch_index slowest_destination() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  [[nodiscard]] std::uint64_t held_by_streams() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  [[nodiscard]] std::uint64_t streams_allowance() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void look_for_shortage(const mapped_queue& queue) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void revoke_if_needed() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void revoke(queued_batch& held) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void add_to_gap(const delivery& missed, std::uint64_t size) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  delivery take_revoked() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::uint64_t memory_quota_;
  mutable platform::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable passed_;  // notified when a consumer finishes with a delivery
  std::vector<consumer_ptr> consumers_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<const field_rules> rules_ ABSL_GUARDED_BY(mutex_);

  // A joined batch is stored under the index of its first part.
  std::map<batch_index, queued_batch> items_ ABSL_GUARDED_BY(mutex_);
  batch_index first_ ABSL_GUARDED_BY(mutex_) = 0;
  batch_index end_ ABSL_GUARDED_BY(mutex_) = 0;
  // Batches up to this index are never joined, since a reload may stop or start a consumer there.
  batch_index last_stop_ ABSL_GUARDED_BY(mutex_) = 0;
  std::uint64_t pushed_size_ ABSL_GUARDED_BY(mutex_) = 0;
  std::vector<std::pair<queue_ptr, batch>> finished_ ABSL_GUARDED_BY(mutex_);
  // The total size of the `kept` copies. No batch before first_kept_ has one.
  std::uint64_t kept_size_ ABSL_GUARDED_BY(mutex_) = 0;
  batch_index first_kept_ ABSL_GUARDED_BY(mutex_) = 0;

  // By queue identity: the next sequence number to be pushed, and how often writers lacked room.
  std::map<std::uint64_t, std::uint64_t> pushed_until_ ABSL_GUARDED_BY(mutex_);
  std::map<std::uint64_t, std::uint64_t> shortages_seen_ ABSL_GUARDED_BY(mutex_);
  std::uint64_t room_at_shortage_ ABSL_GUARDED_BY(mutex_) = 0;
  clock::time_point shortage_remembered_until_ ABSL_GUARDED_BY(mutex_);

  // The streams' consumer, and the batches that left the queue before it read them. That consumer
  // gets gaps_ (batches that have no copy) first, then revoked_ (the copies).
  consumer* streams_ ABSL_GUARDED_BY(mutex_) = nullptr;
  std::deque<delivery> gaps_ ABSL_GUARDED_BY(mutex_);  // one for each queue at most
  std::deque<delivery> revoked_ ABSL_GUARDED_BY(mutex_);
  std::uint64_t revoked_size_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace logchute
