// The files that one output is writing. This class decides which file gets each record, and which
// files stay open. An "entry" is the stored form of a record (shared/record/entry.h).
#pragma once

#include <chrono>
#include <functional>
#include <unordered_map>

#include "collector/file/file_names.h"
#include "collector/file/live_file.h"
#include "collector/records/filter.h"

namespace logchute {

class file_set {
 public:
  using clock = std::chrono::steady_clock;

  explicit file_set(const file_options& options);
  ~file_set();

  // Locks the output's path. Throws file_in_use if another collector writes to it.
  void claim();

  // Consecutive entries that go to one file, or to none.
  struct file_run {
    live_file* file;
    std::string_view entries;
  };
  // Returns the entries at the start that all go to the same file. After the first entry, the
  // result stops before any entry whose sequence number is `until_seq` or more.
  file_run first_run(std::string_view plain_entries, std::uint64_t until_seq);
  // Adds each entry to live_file::assigned of the file that it goes to. Returns the files that got
  // any entries, in the order in which they must be written.
  const std::vector<live_file*>& distribute(std::string_view plain_entries);
  [[nodiscard]] std::size_t files_in_last_write() const { return written_to_.size(); }

  // Opens the file, and closes others if too many are open.
  platform::file_state open(live_file& file);
  // Makes the next sync() include the files that these entries go to. An earlier attempt may have
  // written the entries without syncing them.
  void mark_unsynced(std::string_view plain_entries);
  void sync();
  // Call between writes. Closes idle files, and returns when to call again.
  clock::time_point poll();

  std::function<void()> note_progress;  // called after each write to a file, and each sync

 private:
  live_file* file_for(const entry& item);
  live_file& file_at(const std::string& path);
  void assign_to(live_file& file, std::string_view more);
  void close_all();

  const file_options options_;
  const path_template names_;
  const filter filter_;
  const bool takes_all_;

  std::unordered_map<std::string, live_file> by_path_;
  // The files of by_path_, by a hash of the logger and process names.
  std::unordered_map<std::uint64_t, live_file*> by_names_;
  std::vector<live_file*> open_;
  std::vector<live_file*> written_to_;
  clock::time_point next_closing_;

  std::string lock_path_;
  std::optional<platform::output_file> lock_;  // a lock file, for a path with {logger} or {process}
};

}  // namespace logchute
