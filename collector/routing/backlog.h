// The batches that have been taken from the queue and not yet delivered everywhere. Each output
// reads them in order, through a cursor and at its own pace, so one that stalls delays no other.
// A batch stays in the queue until every cursor has passed it. Safe to share between threads.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <vector>

#include "collector/routing/parcel.h"
#include "shared/queue/batch.h"

namespace logchute {

using queue_ptr = std::shared_ptr<const mapped_queue>;

// Files of one kind hold the same records.
enum class output_kind : std::uint8_t { streams, file, large_file };

class backlog {
 public:
  using clock = std::chrono::steady_clock;

  struct delivery {
    queue_ptr queue;
    parcel_ptr records;
    std::optional<std::uint64_t> completes;  // batch::completes
  };

  class cursor {
   public:
    cursor(backlog& owner, output_kind kind) : owner_(owner), kind_(kind) {}

    // Passes the previous delivery, and waits for the next. Nothing once the backlog is closed.
    std::optional<delivery> next();
    // Tells that a long delivery is moving.
    void note_progress() { moved_at_.store(clock::now(), std::memory_order_relaxed); }
    // How long the current delivery has not moved; zero between deliveries.
    [[nodiscard]] clock::duration stalled_for() const;
    // The records that it has been moved past.
    [[nodiscard]] std::uint64_t skipped() const { return skipped_.load(); }
    // Sleeps before a retry. False once the backlog is closed.
    bool pause(clock::duration time);

   private:
    friend class backlog;
    backlog& owner_;
    output_kind kind_;
    std::atomic<std::uint64_t> skipped_ = 0;
    std::uint64_t position_ = 0;  // the first batch that it has not passed
    std::uint64_t after_current_ = 0;
    bool copying_ = false;
    std::atomic<clock::time_point> moved_at_{clock::time_point::max()};
  };

  // All cursors are added before the first push().
  cursor& add_cursor(output_kind kind) { return cursors_.emplace_back(*this, kind); }

  void push(queue_ptr queue, batch records);
  // That queue's batches that every cursor has passed, in order.
  std::vector<batch> take_finished(const mapped_queue& queue);

  // For when writers are about to lose records: a stalled file gives up some of its backlog if
  // another of its kind has taken that. It finds the gap in the sequence numbers, and reports the
  // loss.
  void move_stalled_files_on();

  // The size of what has not been passed yet.
  [[nodiscard]] std::uint64_t size() const;
  void close();

 private:
  struct item {
    queue_ptr queue;
    batch records;
    std::mutex copy_mutex;
    std::weak_ptr<const parcel> copy;
    parcel_ptr kept;  // for the cursors that are close behind
  };

  parcel_ptr copy_of(item& wanted);
  void drop_copy(item& passed);
  void finish_passed();

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::list<cursor> cursors_;
  std::deque<item> items_;
  std::uint64_t first_ = 0;  // the position of items_.front()
  std::uint64_t size_ = 0;
  std::vector<std::pair<queue_ptr, batch>> finished_;
  std::uint64_t kept_size_ = 0;
  std::uint64_t first_kept_ = 0;  // no item before this position keeps its copy
  bool closed_ = false;
};

}  // namespace logchute
