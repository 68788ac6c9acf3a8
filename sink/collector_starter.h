// Starts a collector (the process that reads and delivers a queue's records) for a queue that has
// none. Any number of threads may share a collector_starter.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "sink/notices.h"

namespace logchute::detail {

// Returns the current folder, or an empty string if it has been deleted.
std::string current_folder();

struct collector_command {
  using launcher = platform::detached_process (*)(std::vector<std::string> words,
                                                  const std::string& folder);
  std::vector<std::string> words;
  launcher launch = nullptr;  // if null, the first word names the program
};

// Starts a collector that belongs to the whole process, not to one sink. The queue then stays open
// until the process ends, and any sink for the queue restarts the collector. Throws
// logchute::error.
void start_process_collector(std::string_view queue, const queue_options& options,
                             collector_command command, const notice_callback& on_notice);

class collector_starter {
 public:
  // Throws logchute::error if the queue needs a collector now, and the command cannot be run. Every
  // function of this class reports any other problem as a warning, through `told`.
  collector_starter(const mapped_queue& queue, collector_command command, const std::string& group,
                    const notices& told);

  // Returns what start_process_collector() has made for this queue, or null. It takes no lock.
  static collector_starter* of_process(const queue_name& queue);

  // Starts a collector, unless the queue has one or another process has just started one. Only the
  // first of a series of failures is reported.
  void restart(const mapped_queue& queue, const notices& told);
  // Call this once in each second in which a record is written. It restarts a missing collector,
  // but waits some seconds after a failure.
  void watch(const mapped_queue& queue, std::int64_t second, const notices& told);

 private:
  void ensure(const mapped_queue& queue, std::chrono::milliseconds timeout, const notices& told);
  [[nodiscard]] std::string label() const;
  void report_failure(const std::string& text, const notices& told);

  collector_command command_;
  std::string folder_;          // where relative paths in the command start
  std::uint64_t command_hash_;  // shows whether another sink's collector has the same options
  std::atomic<bool> failing_ = false;
  std::atomic<bool> told_of_other_command_ = false;
  std::atomic<std::int64_t> last_try_ = 0;  // the second in which watch() last called restart()
  // The value that this object last stored in the queue's header::start_attempt, which says when a
  // collector was last started.
  std::atomic<std::uint64_t> own_attempt_ = 0;
  // How many collectors in a row were started, but never began to read the queue.
  std::atomic<unsigned> hung_starts_ = 0;
};

}  // namespace logchute::detail
