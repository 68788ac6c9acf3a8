// Puts each record in its file exactly once, across crashes, failed writes and renames.
//
// Before each write, a checkpoint is saved that says which records will be written, and at which
// offset. If the write may not have finished, the records are rendered again and compared with the
// bytes at that offset, and only the rest is appended. A file is never truncated; if its bytes
// differ, records are repeated rather than lost. Files rotate only between writes, so the
// checkpoint need not record rotations.
#pragma once

#include <span>

#include "collector/file/checkpoint.h"
#include "collector/file/file_set.h"
#include "collector/file/pipe_writer.h"
#include "collector/file/rotation.h"
#include "collector/records/record_batch.h"

namespace logchute {

// How many of one queue's records an output has written.
struct file_position {
  checkpoint_slot slot;
  checkpoint at;

  void save() { slot.save(at); }
};

class file_writer {
 public:
  file_writer(const file_options& options, file_set& files, archive& store);
  file_writer(const file_writer&) = delete;
  file_writer& operator=(const file_writer&) = delete;

  // If this throws logchute::error, call it again with the same record batch, or a later batch.
  void write(const record_batch& records, file_position& position);

 private:
  // The records that one file still needs, all with sequence numbers below `until_seq`.
  struct portion {
    live_file& file;
    std::span<std::string_view> runs;
    std::uint64_t until_seq;
    bool alone;  // no other file gets records in this write

    [[nodiscard]] std::uint64_t next_seq() const;
  };

  void write_loss_notice(const record_batch& records, file_position& position);
  void write_each_file(std::string_view entries, std::uint64_t until_seq, file_position& position);
  void resume(std::string_view& entries, std::uint64_t until_seq, bool is_notice,
              file_position& position);
  void skip_written(live_file& file, std::string_view& entries, pending_write& cut_short);

  void append(portion rest, pending_write& note, file_position& position);
  std::uint64_t end_torn_line(live_file& file, const platform::file_state& state,
                              const checkpoint& at);
  void end_torn_line_in_pipe(live_file& file, file_position& position);
  // Returns nothing unless the file is a pipe whose small writes are atomic.
  std::optional<pipe_writer> writer_for_pipe(platform::output_file& file, pending_write& note,
                                             file_position& position);
  void render_what_fits(portion& rest, const platform::file_state& state);
  void append_bytes(platform::output_file& file, std::string_view bytes);

  file_set& files_;
  file_text text_;
  rotation rotation_;
  live_file* current_ = nullptr;     // the file that out_ writes to
  std::optional<pipe_writer> pipe_;  // if current_ is a pipe, out_ writes through pipe_
  output out_;
};

}  // namespace logchute
