// Counts the stored records that match a filter.
//
// Within a search_scope, both functions call it between batches, and so may throw search_abandoned.
// They throw logchute::error if the records cannot be read.
#pragma once

#include "collector/query/history.h"
#include "collector/query/record_counter.h"

namespace logchute {

// Counts all of the source, and calls after_batch() on the way. Returns a cursor at the end of what
// it has read.
cursor count_records(
    batch_source& source, const filter& matching, record_counter& into,
    const std::function<void()>& after_batch = [] {});

// Counts a collector's journal, and then the records of its history that the journal lacks.
// `folder` is empty if there is no journal. History may hold unformatted calls. Returns a
// journal_shortfall().
std::string count_stored(const std::string& folder, const history::snapshot& recent,
                         const filter& matching, record_counter& into);

}  // namespace logchute
