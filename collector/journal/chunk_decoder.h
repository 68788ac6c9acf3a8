// Rebuilds the entries of a chunk of version 2 from its columns. Calls come back as calls, so the
// expander gives them the same text and fields as it does from the queue.
#pragma once

#include "collector/journal/column_reader.h"
#include "collector/records/record_batch.h"

namespace logchute {

// Appends to into.bytes and into.unformatted, starting at number into.first_seq. `chunk_size` is
// the header's plain_size. Throws damaged_columns.
void rebuild_records(column_reader& in, std::size_t chunk_size, record_batch& into);

}  // namespace logchute
