// Counts the stored records that match a filter.
//
// Inside a search_scope, both functions call its callback between batches, and so may throw
// search_abandoned. They throw logchute::error if the records cannot be read.
#pragma once

#include "collector/query/history.h"
#include "collector/query/record_counter.h"

namespace logchute {

// Counts the whole source, and calls after_batch() after each batch. Returns the position reached.
cursor count_records(
    batch_source& source, const filter& matching, record_counter& into,
    const std::function<void()>& after_batch = [] {});

// Counts the journal in `folder` (empty for none), then the records in `recent` that the journal
// lacks. `recent` may hold log calls that are not formatted yet. Returns a note for the user if the
// journal does not reach back far enough, or else "".
std::string count_stored(const std::string& folder, const history::snapshot& recent,
                         const filter& matching, record_counter& into);

}  // namespace logchute
