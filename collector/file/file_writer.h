// Puts each record in one file exactly once, across crashes, failed writes and renames.
//
// Before a write, the checkpoint names the records in it and the offset where they will start. If
// the write is not known to have finished, the records are rendered again, compared with what the
// file holds there, and only the rest is appended. The file is never truncated; if its bytes
// differ, records are repeated rather than lost.
#pragma once

#include <functional>
#include <optional>

#include "collector/file/checkpoint.h"
#include "collector/file/file_text.h"
#include "collector/platform/output_file.h"
#include "collector/routing/parcel.h"

namespace logchute {

// A file's progress through one queue.
struct file_position {
  checkpoint_slot slot;
  checkpoint at;

  void save(const checkpoint& next) { slot.save(at = next); }
};

class file_writer {
 public:
  file_writer(const file_options& options, std::function<void()> on_progress);
  file_writer(const file_writer&) = delete;
  file_writer& operator=(const file_writer&) = delete;

  // Makes sure that the open file is the one at the path, which logrotate may have moved.
  platform::file_state open();

  // If it throws logchute::error, call it again with the same parcel, or a later one.
  void write(const parcel& records, file_position& position);

 private:
  // A run of entries, and how many records before them this file has missed.
  struct run {
    std::string_view entries;
    std::uint64_t missed;
    std::uint64_t next_seq;
  };

  void render(const run& records, output& out);
  void append(const run& records, file_position& position);
  bool complete(const run& records, file_position& position);
  void append_bytes(platform::output_file& file, std::string_view bytes);

  std::string path_;
  file_text text_;
  std::function<void()> on_progress_;
  std::optional<platform::output_file> file_;
  platform::file_id file_id_;
  std::uint64_t written_ = 0;  // by the current append
  output out_;
};

}  // namespace logchute
