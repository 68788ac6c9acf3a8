// Serves a subscription without a collector, straight from a journal or a queue.
#pragma once

#include "collector/client/record_source.h"

namespace logchute {

// Returns when the subscription ends, which may be never if it follows the journal.
void read_journal(const std::string& folder, subscription& request, const record_handler& to);

// Counts a journal's matching records. See record_source::count().
void count_journal(const std::string& folder, const subscription& request, record_counter& into,
                   const record_handler& to);

// Reads the records now in the queue. A collector can continue from the request's new cursor.
void read_queue(const mapped_queue& queue, subscription& request, const record_handler& to);

}  // namespace logchute
