// Copies a batch out of the queue, and formats only the log calls that some output wants as text.
// The other calls are kept in case a subscriber asks for them later. They are copied unformatted,
// which is several times cheaper.
#pragma once

#include "collector/deferred/expander.h"
#include "collector/deferred/field_rules.h"
#include "collector/records/record_batch.h"

namespace logchute {

// Calls of this level and above are formatted. `no_level` is above them all.
using format_threshold = std::uint8_t;
constexpr format_threshold no_level = static_cast<format_threshold>(level::off) + 1;

// Copies the batch's records to `into`, which must be empty. `rules` may be null. Unless the
// threshold is `no_level`, the first record is always formatted, because a file output uses that
// record's time for a notice of lost records.
void copy_lazily(const mapped_queue& queue, const batch& records, format_threshold threshold,
                 const field_rules* rules, expander& expand, record_batch& into);

// Returns the same records, all formatted. If none is unformatted, it returns its argument.
record_batch_ptr format_all(record_batch_ptr records, expander& expand);

// The time of the batch's first record, formatted or not. INT64_MAX if it has none.
std::int64_t first_time_in(const record_batch& records);

}  // namespace logchute
