// A forwarder's two sender threads do all their waiting here, so a shutdown can shorten or end it.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>

#include "collector/platform/mutex.h"

namespace logchute {

// Safe to share between threads. stop() ends every wait, which then returns false.
class pacer {
 public:
  using clock = std::chrono::steady_clock;

  // Waits before a retry. A call to hurry() during the wait ends it.
  bool pause(clock::duration time);
  // Waits for more records to arrive. After hurry(), it does not wait.
  void gather_until(clock::time_point until);
  // Waits for the rest of the time given to delay_requests(). hurry() does not shorten this.
  bool wait_for_backend();
  void delay_requests(clock::duration time);

  void hurry();
  void stop();
  [[nodiscard]] bool hurried() const { return hurried_.load(); }
  [[nodiscard]] bool stopped() const { return stopped_.load(); }

 private:
  std::atomic<bool> hurried_ = false;
  std::atomic<bool> stopped_ = false;
  platform::mutex mutex_;
  std::condition_variable changed_;
  clock::time_point backend_ready_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace logchute
