// State that a journal's writer shares with the readers in the same process.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "collector/journal/position.h"
#include "collector/platform/mutex.h"

namespace logchute {

// Safe to share between threads.
class journal_progress {
 public:
  struct journal_state {
    journal_position start;  // the start of the oldest segment file
    journal_position end;    // a reader can get this far
    std::uint64_t bytes = 0;
    std::uint64_t last_queue = 0;  // the identity of the newest record's queue; 0 if none
    std::uint64_t next_seq = 0;    // the next sequence number of last_queue
    bool failing = false;          // the last write failed
  };

  explicit journal_progress(std::string folder) : folder_(std::move(folder)) {}

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] journal_state now() const;
  // Whether the writer has finished with all of a queue's records below `seq`.
  [[nodiscard]] bool has_passed(std::uint64_t queue, std::uint64_t seq) const;

  // Waits until the end differs from `known_end`, the timeout passes, or give_up() is true.
  // give_up() is called with a lock held, at the start and after each interrupt().
  void wait_for_more(const journal_position& known_end, std::chrono::nanoseconds timeout,
                     const std::function<bool()>& give_up) const;
  void interrupt() const;

  // keep_only_for() says that the journal exists only for the named forwarders, which send its
  // records to log servers. On a full disk, records that all of them have sent may then be deleted.
  // An empty list means that the user wants the journal itself, so its records are kept.
  void keep_only_for(const std::vector<std::string>& forwarders) const;
  void note_sent(const std::string& forwarder, const journal_position& first_unsent) const;

  // The journal's writer calls the remaining functions.
  [[nodiscard]] bool only_for_forwarders() const;
  // Whether the journal is only for forwarders, and they have all sent what lies before `end`.
  [[nodiscard]] bool may_drop_before(const journal_position& end) const;
  void advance(const journal_state& to);
  void fail();
  void pass(std::uint64_t queue, std::uint64_t seq);

 private:
  const std::string folder_;
  mutable platform::mutex mutex_;
  mutable std::condition_variable changed_;
  journal_state state_ ABSL_GUARDED_BY(mutex_);
  // For each queue identity, the sequence number below which the writer has finished.
  std::map<std::uint64_t, std::uint64_t> passed_ ABSL_GUARDED_BY(mutex_);
  mutable std::map<std::string, journal_position> first_unsent_
      ABSL_GUARDED_BY(mutex_);  // by forwarder
};

// Lets a reader that waits for the journal's writer notice that the writer has stopped.
class journal_stall {
 public:
  // Whether the journal is failing, or repeated calls have seen no growth for longer than `limit`.
  bool lasts_over(std::chrono::seconds limit, const journal_progress& journal) {
    const journal_progress::journal_state state = journal.now();
    const auto now = std::chrono::steady_clock::now();
    if (std::exchange(end_, state.end) != state.end) moved_ = now;
    return state.failing || now - moved_ > limit;
  }

 private:
  std::optional<journal_position> end_;
  std::chrono::steady_clock::time_point moved_;
};

}  // namespace logchute
