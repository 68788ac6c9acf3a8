// Manages an output's rotated files: names them, and compresses and deletes them on its own thread.
//
// The thread's only state is the folder's contents, so it can continue the work of a killed
// collector. An uncompressed file is deleted only when its compressed copy is complete and on disk.
#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <thread>

#include "collector/base/report.h"
#include "collector/file/file_names.h"
#include "collector/platform/mutex.h"

namespace logchute {

class archive {
 public:
  explicit archive(const file_options& options);
  // Stops the thread. The next collector does any work that is left.
  ~archive();

  // Starts the thread. Until then nothing is compressed or deleted. Calling it again does no harm.
  void start();
  // Rotates a live file (one that is being written): renames it to include `end_ns`, the time of
  // its last record, or a later time if needed to keep the names in order. Returns false on
  // failure.
  bool take(const std::string& live_path, std::int64_t end_ns);
  // Says what keeps files from being rotated, compressed or deleted. Any thread may call this.
  [[nodiscard]] std::string problem() const;
  // Waits up to ten seconds for the thread to finish its work.
  void finish();

 private:
  using clock = std::chrono::steady_clock;

  void run();
  // Compresses and deletes files. Returns how long to sleep, unless a file is rotated sooner.
  clock::duration work();

  const path_template names_;
  const archive_options options_;
  // The time stamp of each live file's newest rotated file, by the live file's path.
  std::optional<std::map<std::string, std::int64_t>> newest_stamps_;

  clock::time_point next_scan_;  // used only by thread_

  reported_problem renaming_;
  reported_problem cleanup_;

  platform::mutex mutex_;
  std::condition_variable changed_;
  bool scan_needed_ ABSL_GUARDED_BY(mutex_) = true;
  bool busy_ ABSL_GUARDED_BY(mutex_) = false;
  bool finishing_ ABSL_GUARDED_BY(mutex_) = false;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace logchute
