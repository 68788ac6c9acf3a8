// Finds the processes that write to one queue, and checks regularly whether they have ended. For
// each process that did not end cleanly, the death_reporter appends a record to the queue.
#pragma once

#include "collector/crash/death_reporter.h"

namespace logchute {

// Only the thread that reads the queue may use a death_watch.
class death_watch {
 public:
  death_watch(const mapped_queue& queue, drain& reader, death_log& log)
      : queue_(queue), reader_(reader), log_(log) {}

  // Call this for each batch of records that `reader` takes from the queue.
  void note(const batch& taken);

  enum class urgency : std::uint8_t {
    none,
    news,     // a writer may have just gone
    closing,  // the collector is about to stop, so every delayed record is written now
  };
  // Call this at least ten times a second. Returns true while a writer's end is being handled.
  bool poll(urgency how);

 private:
  using clock = std::chrono::steady_clock;

  void discover();
  void start_watches();
  void add_child_that_never_wrote();
  void add_end_without_slot(const writer_end& end);
  void forget_unneeded_records();

  const mapped_queue& queue_;
  drain& reader_;
  death_log& log_;
  flight_recorder recorder_{queue_};
  death_reporter reporter_{queue_, reader_, log_, recorder_};
  const std::uint16_t pid_namespace_ = platform::pid_namespace();

  std::list<watched_writer> processes_;
  std::optional<std::uint64_t> joins_seen_;
  clock::time_point next_look_;
  // poll() does not check the writers before this time, even with urgency::news.
  clock::time_point earliest_look_;
  bool is_working_ = false;
};

}  // namespace logchute
