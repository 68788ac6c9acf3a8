// Lets the searches that have threads of their own take turns, so that together they use one core,
// and a costly search delays the others only briefly.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <string_view>

#include "collector/platform/mutex.h"
#include "collector/records/search_scope.h"

namespace logchute {

// Safe to share between threads.
class search_scheduler {
 public:
  // One thread's right to search. The constructor waits for the threads that asked earlier. While
  // this object exists, the thread's searches pause from time to time to let other threads search,
  // and throw search_abandoned once `stopped` is true.
  class turn {
   public:
    turn(search_scheduler& owner, const std::atomic<bool>& stopped);
    ~turn();

   private:
    friend class search_scheduler;

    void yield(std::string_view text);

    search_scheduler& owner_;
    std::condition_variable is_first_;
    std::string_view text_;
    std::chrono::steady_clock::time_point started_;
    search_scope scope_;
  };

  // Roughly the memory of the records being searched, which history (a cache) may have dropped.
  [[nodiscard]] std::uint64_t held_bytes() const;

 private:
  void wait_for_turn(turn& waiting, platform::mutex_lock& lock)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void end_turn() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  [[nodiscard]] std::uint64_t held_by_turns() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  mutable platform::mutex mutex_;
  std::deque<turn*> turns_ ABSL_GUARDED_BY(mutex_);  // the first one runs
};

}  // namespace logchute
