// The state of one subscriber that is behind, kept while catch_up reads stored records for it.
#pragma once

#include "collector/base/descriptors.h"
#include "collector/journal/journal_progress.h"
#include "collector/query/history_source.h"
#include "collector/query/journal_source.h"
#include "collector/subscribe/outbox.h"

namespace logchute {

struct catch_up_state {
  // A copy with its own RE2 object, so that the publishing thread never waits for RE2's lock.
  filter matching;

  std::optional<read_request> request;  // a new subscriber's request, until the journal is opened
  cursor until;                         // where the subscription ends; empty if it has no end
  // True if the subscriber continues from a position, and must be told of any loss after that.
  bool resumed = true;
  // False while the subscriber reads an earlier queue, of which only the journal has records.
  bool queue_in_history = true;

  // At most one of the two sources is set. `history` is used only to find the last N matches.
  std::optional<history_source> history;
  std::optional<journal_source> journal;
  descriptor_lease descriptors;  // for the journal's files
  std::optional<record_reader> reader;
  std::uint64_t rewinds = 0;  // to notice when the place to refill from has moved back
  // Read but not yet queued, so that its notice of lost records is not sent before earlier records.
  std::optional<read_step> next;

  journal_stall stall;
};

}  // namespace logchute
