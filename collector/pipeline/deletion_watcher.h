// Wakes the collector when a queue's file has been deleted. The collector opens a new queue, and
// only then tells the writers to switch to it, so that all switch together. If the collector is too
// busy, the watcher tells the writers, and they switch once a collector watches the new queue.
//
// The watcher's thread also wakes the queue's reader when a writer may have exited. The thread
// holds a lock that tells writers, without a system call, that a collector is running. See
// shared/queue/queue_connection.h.
#pragma once

#include <future>
#include <thread>

#include "collector/platform/file_watch.h"
#include "collector/platform/process.h"
#include "shared/queue/mapped_queue.h"

namespace logchute {

class deletion_watcher {
 public:
  // The caller must be the queue's reader for as long as the watcher exists.
  explicit deletion_watcher(const mapped_queue& queue) : queue_(queue), file_(queue.name().path) {}
  ~deletion_watcher() {
    file_.cancel();
    if (thread_.joinable()) thread_.join();
  }

  // Whether a process may have closed the file since the last call.
  bool take_news() {
    return has_news_.load(std::memory_order_relaxed) && has_news_.exchange(false);
  }

  // Call this once the outputs are open. An application that started this collector is waiting for
  // the call.
  void start() {
    const std::future<void> started = started_.get_future();
    thread_ = std::thread([this] { run(); });
    started.wait();
  }

 private:
  void run() {
    const platform::robust_lock at_work(queue_.header().watching_lock);
    started_.set_value();
    using clock = std::chrono::steady_clock;
    constexpr std::chrono::milliseconds interval{500};
    auto mark_at = clock::time_point::max();
    for (bool running = true; running;) {
      if (queue_.still_at_path()) {
        mark_at = clock::time_point::max();
        if (queue_.marked_deleted()) queue_.header().deleted.store(0);
      } else if (mark_at == clock::time_point::max()) {
        mark_at = clock::now() + interval / 2;
        platform::cut_wait_short();
      } else if (clock::now() >= mark_at && !queue_.marked_deleted()) {
        queue_.header().deleted.store(1);
      }
      const auto start = clock::now();
      running = file_.wait(interval);
      if (clock::now() - start < interval && !has_news_.exchange(true)) queue_.wake_reader();
    }
  }

  const mapped_queue& queue_;
  platform::file_watch file_;
  std::promise<void> started_;
  std::atomic<bool> has_news_ = false;
  std::thread thread_;
};

}  // namespace logchute
