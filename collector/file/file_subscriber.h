// One file, written on a thread of its own. While it fails it keeps its place, and tries again.
#pragma once

#include <map>
#include <mutex>
#include <thread>

#include "collector/file/file_writer.h"
#include "collector/routing/backlog.h"

namespace logchute {

class file_subscriber {
 public:
  // Opens the file, and throws if that can never work.
  file_subscriber(const file_options& options, backlog::cursor& cursor);

  // Before the queue's first batch. `first_seq` is where a file with no checkpoint starts. Returns
  // the first number that this file has no trace of.
  std::uint64_t attach(const mapped_queue& queue, checkpoint_slot slot, std::uint64_t first_seq);
  void detach(const mapped_queue& queue);

  [[nodiscard]] const std::string& path() const { return path_; }
  // Says what a hung thread cannot say itself.
  void report_trouble();
  // The records that it has been moved past, to make room for those of the other files.
  [[nodiscard]] std::uint64_t missed() const { return cursor_.skipped(); }
  // What is wrong with it, or nothing.
  [[nodiscard]] std::string problem() const;
  [[nodiscard]] backlog::clock::duration stalled_for() const { return cursor_.stalled_for(); }
  // Standard output has been closed, which no retry can cure.
  [[nodiscard]] bool gone() const { return gone_.load(); }

 private:
  void run();
  bool deliver(const backlog::delivery& next);
  void set_problem(const std::string& text);

  std::string path_;
  backlog::cursor& cursor_;
  file_writer writer_;

  mutable std::mutex mutex_;
  std::map<const mapped_queue*, std::shared_ptr<file_position>> positions_;
  std::string problem_;
  bool missing_reported_ = false;
  std::atomic<bool> gone_ = false;
  std::jthread thread_;  // it ends when the backlog is closed
};

}  // namespace logchute
