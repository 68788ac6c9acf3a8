// Shows a person at a terminal that a long search is still running.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <string_view>
#include <thread>

#include "collector/platform/mutex.h"

namespace logchute {

// The line appears on standard error after a second without output. A separate thread draws it,
// since a search may run for a long time without calling any callback.
class progress_line {
 public:
  // It shows nothing if `wanted` is false, or if a pager may be using the terminal.
  explicit progress_line(bool wanted);
  ~progress_line() { finish(); }

  void count_matches(std::string_view plain_entries);
  void set_matches(std::uint64_t count) { matches_.store(count, std::memory_order_relaxed); }
  // Call this before writing anything that may reach the terminal.
  void hide();
  void finish();

 private:
  void show_until_finished();

  std::atomic<std::uint64_t> matches_{0};
  platform::mutex mutex_;
  std::condition_variable finishing_;
  std::chrono::steady_clock::time_point last_output_ ABSL_GUARDED_BY(mutex_) =
      std::chrono::steady_clock::now();
  std::size_t shown_size_ ABSL_GUARDED_BY(mutex_) = 0;
  bool finished_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace logchute
