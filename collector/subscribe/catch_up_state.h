// What catch_up remembers about one subscriber from one step to the next.
#pragma once

#include "collector/base/descriptors.h"
#include "collector/journal/journal_progress.h"
#include "collector/query/history_source.h"
#include "collector/query/journal_source.h"
#include "collector/subscribe/outbox.h"

namespace logchute {

struct catch_up_state {
  // A copy with its own compiled expression, so that the publisher never waits for RE2's lock.
  filter matching;

  std::optional<read_request> request;  // a new subscriber's request, until the journal is opened
  cursor until;                         // where the subscription ends; empty while it follows
  // The subscriber has a cursor, so it must be told of every record that is missing after it.
  bool resumed = true;
  // False while the subscriber reads an earlier queue, of which only the journal has records.
  bool queue_in_history = true;

  // At most one of the two sources is set. History is only searched, for the last N matches.
  std::optional<history_source> history;
  std::optional<journal_source> journal;
  descriptor_lease descriptors;  // for the journal's files
  std::optional<record_reader> reader;
  std::uint64_t rewinds = 0;  // to notice when the place to refill from has moved back
  // A step that has been read, but is held back so that its loss notice does not overtake records.
  std::optional<read_step> next;

  journal_stall stall;
};

}  // namespace logchute
