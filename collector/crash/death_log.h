// What a collector's threads share about the deaths of writers, the processes that log to a queue.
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

  // Remembers a death record (a log record of how a writer ended) that this collector has queued.
  void add(std::string_view body);
  // Returns the last 100 death records, in the plain form of shared/record/entry.h. They are kept
  // here even after they have left the history that `logchute tail` reads.
  [[nodiscard]] std::string latest() const;
  // Adds the number of deaths, and the details of the last death, to a status document.
  void describe(boost::json::object& status) const;

  // The process that `logchute run` has started. `run` is its parent, and so knows best how it
  // ended. The death record waits until `run` has logged the process's last output and set `end`.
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
