// Reads one queue on its own thread. It adds batches of records to the backlog, where they wait for
// the outputs, and frees their space in the queue once they have been delivered.
#pragma once

#include <atomic>
#include <thread>

#include "collector/crash/death_watch.h"
#include "collector/pipeline/backlog.h"
#include "collector/pipeline/deletion_watcher.h"
#include "shared/queue/drain.h"

namespace logchute {

class intake {
 public:
  // Becomes the queue's reader, or throws queue_busy.
  intake(queue_ptr queue, backlog& into, death_log& deaths);
  ~intake();

  [[nodiscard]] const queue_ptr& queue() const { return queue_; }
  // Call the next two functions only before start().
  [[nodiscard]] std::uint64_t first_seq() const { return drain_.next_seq(); }
  void number_from(std::uint64_t seq) { drain_.number_from(seq); }
  // Call this if the queue replaces a deleted queue. Each record is then delivered after all
  // records that the deleted queue, or its predecessors, held when that record was written.
  void follow(const intake& predecessor);

  void start();
  // Starts or stops taking batches. After take(false), idle() becomes true once all taken batches
  // have been released.
  void take(bool more);
  [[nodiscard]] bool idle() const { return !progress_->taking.load() && idle_.load(); }
  // Waits until the queue has a record about each writer process that ended abnormally, as far as
  // there is room. It does nothing after take(false).
  void report_ends();

 private:
  // How far an intake has read. If its queue is deleted, the new queue's intake waits on this.
  struct intake_progress {
    queue_ptr queue;
    // The queue's ticket counter, which orders the records, at the start of the last scan whose
    // records are all in the backlog.
    std::atomic<std::uint64_t> round = 0;
    // Like `round`, but only for scans that found no writer in the middle of a record.
    std::atomic<std::uint64_t> whole_round = UINT64_MAX;
    std::atomic<bool> taking = true;
  };

  void run();
  bool watch_writers();
  void note_round();
  void await_predecessors();
  bool release_finished();

  queue_ptr queue_;
  backlog& backlog_;
  drain drain_;
  deletion_watcher watcher_;
  death_watch deaths_;
  std::atomic<std::uint64_t> reports_asked_ = 0;
  std::atomic<std::uint64_t> reports_done_ = 0;
  const std::shared_ptr<intake_progress> progress_;
  std::vector<std::weak_ptr<const intake_progress>> predecessors_;
  std::uint64_t outstanding_ = 0;
  std::atomic<bool> running_ = true;
  std::atomic<bool> idle_ = false;
  std::thread thread_;
};

}  // namespace logchute
