// Finds a place in a journal by queue, sequence number or time. It reads one header for each range
// (a series of chunks; see chunk.h) and bisects one range, so the journal's size hardly matters.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collector/journal/folder.h"

namespace logchute {

// The journal as it was when the index was made. All functions throw logchute::error if a file
// cannot be read.
class journal_index {
 public:
  struct chunk_range {
    chunk last;
    std::size_t file;  // an index into files_.segments; one past the last means the draft file
  };

  explicit journal_index(const std::string& folder);

  // Oldest first.
  [[nodiscard]] const std::vector<chunk_range>& ranges() const { return ranges_; }
  // Where the journal starts and ends. Both are the default position if it has no files.
  [[nodiscard]] journal_position start() const;
  [[nodiscard]] journal_position end() const;

  // The range's file, or null if the file has been deleted.
  [[nodiscard]] std::shared_ptr<chunk_file> open(const chunk_range& which) const;
  // Returns the position after the range's last chunk for which `holds` is false, or else the
  // range's start. `holds` must be false up to some chunk, and true from then on.
  [[nodiscard]] journal_position first_where(const chunk_range& within,
                                             const chunk_file::condition& holds) const;

  // The newest range of a queue, or null.
  [[nodiscard]] const chunk_range* last_of(std::uint64_t queue) const;
  // Where to start reading, to get a queue's records from `seq` on. Nothing if there are none.
  [[nodiscard]] std::optional<journal_position> place_of(std::uint64_t queue,
                                                         std::uint64_t seq) const;
  // The start of the chunk that holds the newest record with the number `seq`, in any queue.
  [[nodiscard]] std::optional<journal_position> place_of_newest(std::uint64_t seq) const;

 private:
  void add_ranges(std::size_t file);

  journal_files files_;
  std::vector<chunk_range> ranges_;
};

}  // namespace logchute
