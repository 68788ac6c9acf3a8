// Appends records to a journal, and keeps it under its limit.
//
// Files are only appended to, and never after an incomplete chunk (a compressed group of records).
// Small batches go to the *draft* file first. Once it has enough records to compress well, they are
// *sealed*: written as one chunk to a *segment*, which is a long-term file of the journal.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <optional>

#include "collector/journal/chunk_builder.h"
#include "collector/journal/folder.h"
#include "collector/journal/journal_options.h"
#include "collector/journal/journal_progress.h"
#include "collector/platform/output_file.h"

namespace logchute {

class journal_writer {
 public:
  // Thrown for a record larger than the whole disk, if the journal exists only to forward records.
  // No part of the record has been written, and the writer can still be used.
  class larger_than_disk : public error {
   public:
    using error::error;
  };

  // Recovers from a crash of the last writer, if there was one. The caller must hold the journal's
  // lock. If the folder has been emptied, positions continue from `known_end`, so that readers can
  // count the lost records. `readers`, if given, must outlive the writer, and says which records
  // may be deleted when the disk is full.
  journal_writer(journal_options options, const journal_position& known_end,
                 std::function<void()> on_progress = {}, const journal_progress* readers = nullptr);

  // These throw logchute::error, after which this writer must be replaced by a new one.
  void append(const record_span& more) {
    add(more);
    commit();
  }
  // The records may stay in memory until commit(), and their bytes must last until then.
  void add(const record_span& more);
  void commit();
  // Appends an empty chunk to the draft. It records the end position, so that a reader can count
  // the loss even if the last real chunk is damaged.
  void append_end_chunk();
  // If the disk is nearly full, deletes the records that forwarders no longer need.
  void free_disk_space();

  // False once somebody has deleted or replaced a file that this writer has open.
  [[nodiscard]] bool in_place() const;
  [[nodiscard]] const journal_progress::journal_state& state() const { return state_; }

 private:
  class open_file {
   public:
    explicit open_file(std::string path);
    // Appends a chunk to the file. `bytes` must start with room for the header, which is filled in.
    void append(chunk_header header, byte_buffer& bytes, std::uint64_t journal);
    void sync() { file_.sync(); }
    [[nodiscard]] bool in_place() const;
    [[nodiscard]] std::uint64_t size() const { return state_.size; }

   private:
    std::string path_;
    platform::output_file file_;
    platform::file_state state_;
    std::optional<chunk_header> last_;
  };
  // Larger chunks compress better, but a small journal must stay under its limit. `chunk` and
  // `skips_draft` count bytes of records, as chunk_builder::size() does.
  struct size_limits {
    std::size_t chunk;        // the draft's records move to a segment at this size
    std::size_t skips_draft;  // a batch of this size goes straight to a segment
    std::uint64_t draft_file;
  };
  static size_limits limits_for(const journal_options& options);

  struct kept_segment : segment {
    std::uint64_t size;
  };

  void recover_segments(const std::vector<segment>& found);
  void recover_draft(const chunk_file& draft, const journal_position& sealed);
  void note_end(const chunk_header& last);
  [[nodiscard]] open_file start_file(const std::string& path) const;
  chunk_header encode(chunk_builder& records, const journal_position& at);

  record_span gather(record_span more, journal_position at, std::size_t limit);
  void add_to_draft(std::span<record_span> more);
  void start_draft();
  void seal();
  void start_segment(const journal_position& at);
  [[nodiscard]] std::uint64_t segment_size() const;

  [[nodiscard]] bool only_for_forwarders() const;
  [[nodiscard]] bool over_limit(std::uint64_t coming) const;
  [[nodiscard]] bool oldest_is_sent() const;
  void check_disk_could_hold(std::uint64_t size) const;
  void trim(std::uint64_t coming);
  bool drop_sent(std::uint64_t coming, const journal_position& unsealed);
  void drop_oldest(const journal_position& unsealed);
  void sync();

  const journal_options options_;
  const std::function<void()> on_progress_;  // for chunk_builder
  const journal_progress* const readers_;
  const size_limits limits_ = limits_for(options_);
  journal_progress::journal_state state_;
  bool generation_begun_ = false;

  std::deque<kept_segment> segments_;
  std::uint64_t segments_size_ = 0;
  std::optional<open_file> newest_;  // the last of segments_, if chunks can be appended to it
  std::optional<open_file> draft_;

  // The records that are not yet sealed. After commit(), the draft has them all.
  chunk_builder unsealed_;
  journal_position unsealed_at_;
  std::size_t drafted_size_ = 0;        // the part of unsealed_.size() that the draft has
  std::vector<record_span> undrafted_;  // the records of unsealed_ that the draft lacks
  bool draft_is_sealed_ = false;  // a segment has the draft's records, so the draft can be replaced
  std::chrono::steady_clock::time_point drafted_since_;

  chunk_builder drafting_;  // the draft's next chunk
  byte_buffer encoded_;
};

}  // namespace logchute
