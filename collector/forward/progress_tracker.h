// Tracks a forwarder's progress and problems. A forwarder has two sender threads, one for usual
// records and one for large ones, and both report here. A record is *settled* once the backend has
// accepted it, or once the backend has refused it and it is set aside in the file refused_path().
#pragma once

#include <condition_variable>

#include "collector/base/report.h"
#include "collector/forward/delivery.h"
#include "collector/forward/progress.h"
#include "collector/platform/mutex.h"

namespace logchute {

// Names one of the two senders. (The name `small` cannot be used, since it is a macro on Windows.)
enum class record_size : std::uint8_t { usual, large };

// What a sender has read and not yet settled.
struct unsettled {
  journal_position end;         // how far the usual sender has read
  std::size_t large_count = 0;  // how many waiting records the large sender has handled
  std::uint64_t lost = 0;
  std::int64_t oldest_ns = 0;  // 0 if unknown
};

struct forwarder_status {
  std::uint64_t lag_records = 0;
  double lag_seconds = 0;
  std::uint64_t sent = 0;
  std::uint64_t sent_without_fields = 0;  // since this forwarder started
  std::uint64_t set_aside = 0;
  std::uint64_t lost = 0;
  std::string last_error;
  std::string problem;  // empty when all is well
};

// Safe to share between threads.
class progress_tracker {
 public:
  // The usual sender stops reading when this many large records wait for the large sender.
  static constexpr std::size_t most_waiting = 8192;

  // `files` is the path of the forwarder's files, without their extensions. Throws logchute::error.
  progress_tracker(std::string name, std::string files, std::vector<std::string> dropped_fields);
  static std::string files_of(const std::string& journal, const std::string& name);
  static std::string progress_path(const std::string& files) { return files + ".progress"; }
  static std::string refused_path(const std::string& files) { return files + ".refused.jsonl"; }

  // Call this before the functions below. Returns where to start reading, which is `oldest` for a
  // new forwarder.
  journal_position begin(const journal_position& oldest);

  // The usual sender passes large records to the large sender. If add_large() returns false, too
  // many are waiting, and the usual sender must call wait_for_room().
  bool add_large(const std::vector<journal_position>& places);
  void wait_for_room();
  // For the large sender. Waits until there are large records, and returns the first few.
  std::vector<journal_position> waiting_large();

  // A sender calls hold() to say what it has read, settle() when the backend has answered for those
  // records, and note() when it must wait before it tries again.
  void hold(record_size who, const unsettled& held);
  // Throws logchute::error, having changed nothing, if the refusals cannot be set aside.
  void settle(record_size who, const receipt& result);
  void note(record_size who, const retry_cause& cause);
  void note_error(const std::string& text);

  // All records before the returned position are settled.
  [[nodiscard]] journal_position first_unsent() const;
  // Stops the forwarder from sending the records from `end` on. Used when a reload has removed it.
  void end_at(const journal_position& end);
  [[nodiscard]] bool is_past_end(const journal_position& place) const;

  // Ends every wait in wait_for_room() and waiting_large(). Later problems are not recorded.
  void stop();

  // `oldest` and `end` are the positions at which the journal now starts and ends.
  [[nodiscard]] forwarder_status status(const journal_position& oldest,
                                        const journal_position& end) const;

 private:
  struct side {
    unsettled held;
    std::string problem;
    bool reading = false;  // the sender has a journal file open, and can read it even if deleted
  };

  side& side_of(record_size who) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return who == record_size::large ? large_ : usual_;
  }
  void set_problem(std::string& which, const std::string& text)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void save();

  const std::string name_;
  const std::string files_;
  const std::vector<std::string> dropped_fields_;  // globs; also left out of refused_path()
  std::optional<progress> stored_;                 // used only until begin() returns
  reported_problem problem_{"forwarding to " + name_ + " again"};

  platform::mutex files_mutex_;  // locked before mutex_, so a slow disk never delays status()
  bool refusals_reported_ ABSL_GUARDED_BY(files_mutex_) = false;
  bool lost_fields_reported_ ABSL_GUARDED_BY(files_mutex_) = false;

  mutable platform::mutex mutex_;
  std::condition_variable changed_;
  progress reached_ ABSL_GUARDED_BY(mutex_);
  std::optional<journal_position> end_ ABSL_GUARDED_BY(mutex_);
  std::uint64_t sent_without_fields_ ABSL_GUARDED_BY(mutex_) = 0;
  side usual_ ABSL_GUARDED_BY(mutex_);
  side large_ ABSL_GUARDED_BY(mutex_);
  std::string disk_problem_ ABSL_GUARDED_BY(mutex_);
  std::string last_error_ ABSL_GUARDED_BY(mutex_);
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace logchute
