// What the threads of one collector share about its writers' deaths.
#pragma once

#include <atomic>
#include <boost/json/object.hpp>
#include <deque>
#include <optional>
#include <string>

#include "collector/crash/crash_options.h"
#include "collector/platform/mutex.h"
#include "collector/platform/process_watch.h"

namespace logchute {

// Safe to share between threads.
class death_log {
 public:
  std::atomic<death_records> mode = death_records::summarise;

  // Remembers the body of a death record that this collector has appended to a queue.
  void add(std::string_view body);
  // Returns the last 100 death records as plain entries, even if the history that `tail` reads has
  // dropped them.
  [[nodiscard]] std::string latest() const;
  // Adds the number of deaths, and the details of the last death, to a status document.
  void describe(boost::json::object& status) const;

  // The process that `logchute run` has started. As its parent, `run` knows best how it ended. So
  // the record of its end waits until `run` sets `end`, after logging the process's last output.
  struct child_process {
    std::uint32_t pid = 0;  // 0 while the process is being started
    std::string name;
    bool output_is_logged = false;  // if so, it counts as a writer even if it never opens the queue
    std::optional<platform::process_end> end;
  };
  void set_child(child_process child);
  [[nodiscard]] std::optional<child_process> child() const;
  // Returns true only to the first caller, so that the child's end gets one record even if the
  // child writes to several queues.
  bool claim_child() { return !child_claimed_.exchange(true); }

 private:
  mutable platform::mutex mutex_;
  std::deque<std::string> latest_ ABSL_GUARDED_BY(mutex_);
  std::uint64_t deaths_ ABSL_GUARDED_BY(mutex_) = 0;
  boost::json::object last_death_ ABSL_GUARDED_BY(mutex_);
  std::optional<child_process> child_ ABSL_GUARDED_BY(mutex_);
  std::atomic<bool> child_claimed_ = false;
};

}  // namespace logchute
