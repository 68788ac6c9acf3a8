// The records that a collector holds at one moment, for a one-time query such as a count. They are
// in history (the recent records in memory), and in the journal on disk if there is one.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "collector/base/descriptors.h"
#include "collector/journal/journal_progress.h"
#include "collector/query/history.h"
#include "collector/query/record_counter.h"

namespace logchute {

// For one query, on one thread. Its functions throw logchute::error if the journal cannot be read.
// Within a search_scope, they may throw search_abandoned.
class stored_records {
 public:
  // Gets a matching record or a loss notice, and returns whether to go on.
  using visitor = function_ref<bool(std::uint64_t queue_identity, const entry&, const record&)>;

  // `journal` may be null.
  stored_records(history::snapshot recent, std::shared_ptr<const journal_progress> journal)
      : recent_(std::move(recent)), journal_(std::move(journal)) {}

  [[nodiscard]] bool has_journal() const { return journal_ != nullptr; }
  // A message for the user if there is a journal but it cannot be used. Otherwise empty.
  [[nodiscard]] const std::string& note() const { return note_; }
  // A subscription from this cursor gets the records that came later.
  [[nodiscard]] const cursor& end() const { return recent_.end; }

  // Counts the matches. Returns a note if the journal does not reach back to the filter's start.
  std::string count(const filter& matching, record_counter& into) const;

  // Call only one of times(), read_from() and read_before(). Each reads one source: the journal if
  // that has older records than history, or else history.

  // The earliest and the latest time of a record. Nothing if there are no records.
  std::optional<std::pair<std::int64_t, std::int64_t>> times();
  // Visits the matches in order, starting at `first`, or at the oldest record.
  void read_from(const std::optional<position>& first, const filter& matching, visitor visit);
  // Visits the last `count` matches before a place, in order. Returns false if there are fewer.
  bool read_before(const std::optional<position>& place, std::uint64_t count,
                   const filter& matching, visitor visit);

 private:
  void choose_source();
  [[nodiscard]] std::unique_ptr<batch_source> open(const history::snapshot& part) const;
  [[nodiscard]] const position& newest() const { return recent_.end.positions().back(); }
  void read(record_reader& reader, const filter& matching, const position& end,
            visitor visit) const;

  history::snapshot recent_;  // it has no batches if the source is the journal
  std::shared_ptr<const journal_progress> journal_;
  descriptor_lease journal_files_;  // null if the source is history
  std::string note_;
};

}  // namespace logchute
