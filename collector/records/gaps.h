// Builds a loss notice: the entry that an output writes in place of records that are missing.
#pragma once

#include "shared/record/record.h"

namespace logchute {

// Returns the notice for `count` records lost just before these entries. The notice has the first
// entry's time, so it sorts in the right place, and is identical if rewritten after a crash.
inline loss_body loss_before(std::string_view plain_entries, std::uint64_t count) {
  const entries rest(plain_entries);
  if (rest.empty()) return loss_now(count);
  const log_header next = decode(*rest).header;
  return {.count = count, .time_ns = next.time_ns, .utc_offset = next.utc_offset};
}

}  // namespace logchute
