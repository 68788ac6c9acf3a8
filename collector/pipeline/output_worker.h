// Writes records from the backlog (the batches not yet delivered) to one destination, such as a
// file, on a thread of its own. If a write fails, the worker tries the same records again.
#pragma once

#include <map>
#include <thread>

#include "collector/base/report.h"
#include "collector/pipeline/backlog.h"
#include "collector/pipeline/destination.h"
#include "collector/platform/mutex.h"

namespace logchute {

class output_worker {
 public:
  // Opens the destination, and throws on a failure that no retry can cure. `name` is the
  // destination's path, or "-" for standard output.
  output_worker(std::string name, std::shared_ptr<destination> target);
  // Waits for any write that is under way.
  ~output_worker();

  void use(backlog::consumer_ptr consumer) { consumer_ = std::move(consumer); }
  // Call after use(), and after attaching every queue that has records in the backlog.
  void start();

  // The next two functions tell the destination that a queue is now collected, or no longer is. See
  // destination::attach() for the result.
  std::uint64_t attach(const queue_ptr& queue, std::uint64_t first_seq);
  void detach(const queue_ptr& queue);
  // The first sequence number of an attached queue that has not been written. Records that the
  // consumer skipped count as not written.
  [[nodiscard]] std::uint64_t first_unwritten(const queue_ptr& queue) const;

  // Switches to another destination between two writes. The old destination is destroyed before the
  // new destination is opened.
  void replace(std::shared_ptr<destination> successor);
  // Whether the worker's thread has ended, as it does after consumer().stop() and any last write.
  [[nodiscard]] bool ended() const { return ended_.load(); }

  [[nodiscard]] backlog::consumer& consumer() const { return *consumer_; }
  // Reports a hung write or skipped records. Call from another thread, as the worker may be hung.
  void report_problem();
  // What is wrong with this output, or an empty text.
  [[nodiscard]] std::string problem() const;
  // Whether this output is standard output and has been closed, which no retry can cure.
  [[nodiscard]] bool gone() const { return gone_.load(); }

 private:
  // Only the worker's thread changes target_, and it then holds both mutexes. So that thread, or
  // any thread that holds attach_mutex_, may use the target without mutex_.
  [[nodiscard]] destination& target() const ABSL_NO_THREAD_SAFETY_ANALYSIS { return *target_; }
  void run();
  void take_successor();
  void note_written(const queue_ptr& queue, std::uint64_t next_seq);
  bool attempt(const std::function<void()>& action);

  std::string name_;
  backlog::consumer_ptr consumer_;

  platform::mutex attach_mutex_;   // lock this before mutex_
  mutable platform::mutex mutex_;  // never held while a destination uses the disk
  std::shared_ptr<destination> target_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<destination> successor_ ABSL_GUARDED_BY(mutex_);
  // The first unwritten sequence number of each attached queue.
  std::map<queue_ptr, std::uint64_t> first_seqs_ ABSL_GUARDED_BY(mutex_);

  reported_problem problem_{"writing to " + name_ + " again", "; its records wait in the queue"};
  bool opened_ = false;
  bool missing_reported_ = false;
  std::atomic<bool> gone_ = false;
  std::atomic<bool> ended_ = false;
  std::thread thread_;
};

}  // namespace logchute
