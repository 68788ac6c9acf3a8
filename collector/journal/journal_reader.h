// Reads a journal's chunks (compressed groups of records) in order, from any position, even while a
// collector writes the journal. To search or filter records, use record_reader instead.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collector/journal/folder.h"
#include "collector/records/record_batch.h"

namespace logchute {

// The reasons that the user is given for lost records.
constexpr std::string_view left_journal = "they had left the journal, which has a size limit";
constexpr std::string_view damaged_in_journal = "that part of the journal is damaged or missing";

// The records of one chunk, or those among them that a search has chosen.
struct chunk_records {
  record_batch_ptr records;         // null if the chunk is damaged
  std::vector<std::uint32_t> rows;  // each entry's place in the chunk; empty if all are here
  // How many records each entry represents in a count. Empty if each represents only itself.
  std::vector<std::uint32_t> weights;
};

// Some consecutive records of one queue: a few MiB at most, or one record of any size. `records` is
// never null, but may hold no entry.
struct journal_run : chunk_records {
  std::uint64_t lost = 0;  // how many records just before these are no longer there
  std::string_view cause;  // of that loss, for append_loss()
  journal_position start;  // of the first entry; each entry advances it by ordinals_of()
  journal_position end;
  bool left_unread = false;  // the one record, at `start`, is too large and was not read
};

// The next chunk that a reader must read, and the position from which the reader found it.
struct reached_chunk {
  std::shared_ptr<const chunk_file> file;
  chunk found;
  journal_position from;  // the reader's position, which may be before the chunk or inside it
  bool trimmed = false;   // that position lies before the journal's oldest file

  // Returns the records in `read`, with their positions and any loss before them. If `from` is
  // inside the chunk, `read` must have all the chunk's records or none.
  [[nodiscard]] journal_run to_run(chunk_records read) const;
  // The result to use if none of the chunk's records is wanted.
  [[nodiscard]] chunk_records no_records() const {
    return {new_batch(found.queue, found.first_seq, found.next_seq)};
  }
};

// For one thread at a time. It keeps one file open, and no buffer. If a file cannot be read at all,
// its functions throw logchute::error, and may be called again.
class journal_reader {
 public:
  // The default position, like any position in another journal, means before the first record.
  explicit journal_reader(std::string folder, journal_position from = {})
      : folder_(std::move(folder)), position_(from) {}

  // Returns the next records, or nothing at the journal's current end. Damaged records are counted
  // in journal_run::lost.
  std::optional<journal_run> next();
  // next() in two steps, for a caller that reads the chunk itself.
  std::optional<reached_chunk> peek();
  void pass(const chunk& reached);

  [[nodiscard]] const journal_position& position() const { return position_; }

 private:
  std::optional<chunk> follow();
  std::optional<chunk> locate();

  std::string folder_;
  journal_position position_;
  std::shared_ptr<chunk_file> file_;
  std::uint64_t offset_ = 0;  // of the next chunk in file_
  bool trimmed_ = false;      // the position lies before the journal's oldest file

  // The part of one journal file that is known to hold nothing after position_. Finding the last
  // chunk means scanning backwards for its header, which is too slow to repeat for a huge chunk.
  struct scanned_part {
    journal_position segment_start;
    std::uint64_t offset = 0;
  };
  scanned_part passed_;
};

}  // namespace logchute
