// Keeps the last records of each writing process, of every level and unformatted, for its crash
// report. Each process has its own buffers, so a busy process cannot evict another's records.
#pragma once

#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "collector/deferred/expander.h"
#include "shared/queue/writer_end.h"

namespace logchute {

// Only one thread at a time may use a flight_recorder.
class flight_recorder {
 public:
  static constexpr std::size_t most_records = 100;  // the most records in one report
  static constexpr std::size_t longest_message = 1000;

  explicit flight_recorder(const mapped_queue& queue) : queue_(queue) {}

  // Keeps each process's newest records from a batch. Call this before the batch's queue space is
  // freed. `passed` has the address of each entry read for the batch, even those left out of it.
  void note(const batch& records, std::span<const char* const> passed);

  // Returns the last records of the process that has these writer ids, as formatted log entries of
  // at most `room` bytes in all. The record from its crash handler, if there is one, is included.
  [[nodiscard]] std::string last_records(std::span<const layout::owner_id> writers,
                                         std::uint32_t pid, std::size_t room);

  // Returns the deaths that are known only from a crash handler's record, because the process was
  // not in the queue's table of writers. An example is a forked child that had not logged yet.
  std::vector<writer_end> take_ends_without_slot() { return std::exchange(ends_without_slot_, {}); }

  // Identifies a process by its writer id or, if its records have no writer id, by key_of_pid().
  using process_key = std::uint64_t;
  static process_key key_of_pid(std::uint32_t pid) { return std::uint64_t{1} << 32 | pid; }

  [[nodiscard]] std::size_t processes() const { return logs_.size(); }
  void keep_only(const std::set<process_key>& needed);

 private:
  // The records of one process. When `newer` is full, it replaces `older`. The entries are numbered
  // in the order of their arrival here.
  struct process_log {
    byte_buffer older;
    byte_buffer newer;
    std::size_t newer_count = 0;
    // The crash handler's record, kept apart so that later records cannot evict it.
    byte_buffer crash;

    // How much the current call of note() has chosen to keep for this process.
    std::uint64_t batch_number = 0;
    std::size_t chosen_count = 0;
    std::size_t chosen_size = 0;
  };
  // An entry that is still in the queue.
  struct queued_entry {
    entry item;
    std::uint32_t block;
    process_log* log = nullptr;
  };

  void keep(const batch& records, const queued_entry& chosen);

  const mapped_queue& queue_;
  std::unordered_map<process_key, process_log> logs_;
  expander expand_;
  std::size_t buffer_size_ = 0;
  std::uint64_t batch_number_ = 0;
  std::uint64_t arrivals_ = 0;
  std::vector<queued_entry> chosen_;
  std::vector<writer_end> ends_without_slot_;
};

}  // namespace logchute
