// The file that an output is writing at one path. If another program renames or deletes the file,
// the next open() creates a new one.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/platform/output_file.h"

namespace logchute {

class live_file {
 public:
  // The path "-" means standard output. If `synced` is false, sync() does nothing.
  live_file(std::string path, std::uint64_t order_key, bool synced)
      : path_(std::move(path)), order_key_(order_key), synced_(synced) {}

  [[nodiscard]] const std::string& path() const { return path_; }
  // When a batch of records goes to several files, they are written in the order of this number.
  [[nodiscard]] std::uint64_t order_key() const { return order_key_; }

  // Opens the file that is now at the path. The state is empty for a pipe or a device.
  platform::file_state open();
  void close() { handle_.reset(); }
  [[nodiscard]] bool is_open() const { return handle_.has_value(); }
  // Returns the open file for writing, and marks it as needing a sync. The file must be open.
  platform::output_file& handle();
  // Syncs the file to disk. Returns false if there was nothing to sync.
  bool sync();
  // Makes the next sync() sync the file even if nothing new was written. The file must be open.
  void mark_unsynced() { unsynced_bytes_ = synced_ && regular_; }

  // What is known about the file's contents. It is reset when the path names a different file.
  struct known_contents {
    std::uint64_t line_end = 0;             // where this collector's last record ended
    std::optional<std::int64_t> latest_ns;  // the time of the last record, if rotation needs it
    std::int64_t period_end_ns = 0;
    std::chrono::steady_clock::time_point started;  // when this collector first wrote to the file
  };
  known_contents known;
  // This file's records in the current write, in order. Each view holds consecutive entries.
  std::vector<std::string_view> assigned;
  bool used_lately = false;

 private:
  std::string path_;
  std::uint64_t order_key_;
  bool synced_;
  std::optional<platform::output_file> handle_;
  platform::file_id id_;
  bool regular_ = false;
  bool unsynced_bytes_ = false;
  bool unsynced_name_ = false;
};

}  // namespace logchute
