// The files of a journal: segments, which are long-term files of records, and one draft file, which
// has the newest records. Nothing else in the folder is ever touched.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "collector/journal/chunk_file.h"

namespace logchute {

struct segment {
  journal_position start;  // no chunk in it starts before this
  std::string path;

  static segment starting_at(const std::string& folder, const journal_position& start);
  // Returns null if the file has been deleted.
  [[nodiscard]] std::shared_ptr<chunk_file> open() const;
};

std::string path_in_journal(const std::string& folder, std::string_view name);
constexpr std::string_view draft_name = "draft.journal";

// Throws logchute::error unless a collector has kept a journal there.
void require_journal(const std::string& folder);

// The space on the file system that holds a folder. An unknown size counts as unlimited.
struct disk_space {
  explicit disk_space(const std::string& folder);

  std::uint64_t capacity = INT64_MAX;
  std::uint64_t available = INT64_MAX;
};

// A consistent list of a journal's files. Every surviving record that is older than the draft's is
// in these segments. The draft's own records may be in them too.
struct journal_files {
  // A folder that does not exist holds nothing. Throws logchute::error.
  explicit journal_files(const std::string& folder);

  std::vector<segment> segments;      // oldest first
  std::shared_ptr<chunk_file> draft;  // may be null
};

}  // namespace logchute
