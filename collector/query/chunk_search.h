// Reads from a journal's chunk only the records that may pass a filter:
//
// 1. The header's summary decides by time and level.
// 2. The chunk's directory decides by logger, level, process, thread and source line.
// 3. A template_search decides for each row, from the few columns that matter.
// 4. Only the rows that remain are rebuilt and formatted.
//
// The caller must still apply the filter to those rows. So no step here needs to be exact, as long
// as it never leaves out a match. Notices of lost records are always kept.
#pragma once

#include "collector/journal/journal_reader.h"
#include "collector/query/record_counter.h"
#include "collector/records/filter.h"
#include "collector/records/required_texts.h"

namespace logchute {

// Safe to share between threads.
class chunk_search {
 public:
  // With `counting`, one returned record may represent all records that the filter and the counter
  // treat alike (see chunk_records::weights). That record has only the parts that those two read.
  chunk_search(filter matching, const count_request* counting);

  [[nodiscard]] bool may_hold_match(const chunk_summary& summary) const;

  // With `all_or_none`, reads the whole chunk if any record may match. Throws logchute::error if
  // the file cannot be read.
  [[nodiscard]] chunk_records read(const reached_chunk& which, bool all_or_none) const;
  // Reads the records that may match from a chunk that is stored in columns, and is in memory.
  [[nodiscard]] chunk_records read(const chunk_header& header, std::string_view frames) const;

 private:
  class scan;

  filter matching_;
  required_texts in_messages_;
  // The texts that a match must contain, for each condition.
  std::vector<required_texts> in_fields_;

  std::optional<time_intervals> intervals_;  // set only for counting
  std::vector<record_key> keys_;             // the keys that the count or the conditions use
  bool counts_templates_ = false;
};

}  // namespace logchute
