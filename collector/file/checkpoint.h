// Checkpoints record how many of a queue's records each file output has written. They are stored in
// an area of the queue's own file, called the notes, so they last exactly as long as the queue.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "collector/platform/mutex.h"
#include "shared/platform/platform.h"

namespace logchute {

// A write that has begun, of the records from checkpoint::next_seq up to `until_seq`. If they go to
// several files, the files are written one after another, in the order of their `order_key`: a hash
// of the file's path.
struct pending_write {
  std::uint64_t until_seq = 0;
  // The key of the file being written. Files with a lower key are done, and the others not begun.
  std::uint64_t order_key = 0;
  // The file being written already has its records with sequence numbers below this one. Its
  // remaining records start at byte `offset`.
  std::uint64_t from_seq = 0;
  platform::file_id file;
  std::uint64_t offset = 0;

  // A pipe or a device has no id, and cannot be read back. For those, `offset` is one of the next
  // two values, and tells only whether the last line may be unfinished.
  static constexpr std::uint64_t within_line = 0;
  static constexpr std::uint64_t between_lines = 1;  // any higher value means the same
  [[nodiscard]] bool may_have_torn_line() const {
    return until_seq != 0 && file == platform::file_id{} && offset == within_line;
  }

  bool operator==(const pending_write&) const = default;
};

struct checkpoint {
  std::uint64_t next_seq = 0;  // all records with a lower number are in the files
  pending_write write;
  // Used only if `write` was interrupted. This is the later write, to one file, of the records that
  // `write` did not get to.
  pending_write repair;

  // The sequence number of the first record that no write has started on.
  [[nodiscard]] std::uint64_t first_untouched() const {
    return std::max({next_seq, write.until_seq, repair.until_seq});
  }
  bool operator==(const checkpoint&) const = default;
};

// Where one output's checkpoint is stored. Saves alternate between two copies, so that a crash
// always leaves one complete.
class checkpoint_slot {
 public:
  static constexpr std::size_t most_files = 64;

  // Erases the slots of all paths except `paths`. If an erased path is configured again later, the
  // records in between are not reported as lost in its file. Call this before adding a new output.
  static void keep_only(std::span<char> notes, const std::vector<std::string>& paths);
  // Finds the path's slot, or takes an empty one and saves `start` in it. A checkpoint that the
  // path has in the older format, version 1, is converted and used instead.
  static checkpoint_slot claim(std::span<char> notes, const std::string& path,
                               const checkpoint& start);

  [[nodiscard]] std::optional<checkpoint> load() const;
  void save(const checkpoint& value);

 private:
  checkpoint_slot(char* at, std::uint64_t path_hash);
  void save_locked(const checkpoint& value) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // Guards every slot, since a reload searches them all while the outputs are saving theirs.
  static inline platform::mutex mutex_;
  char* at_ ABSL_PT_GUARDED_BY(mutex_);
  std::uint64_t path_hash_;
  std::uint64_t serial_ = 0;
};

}  // namespace logchute
