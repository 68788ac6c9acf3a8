// Finds a record for `logchute show`, in history (the recent records in memory) or in the journal.
#pragma once

#include "collector/subscribe/hub.h"
#include "logchute/queue.h"

namespace logchute {

// A stored record that a client is downloading. It stays in memory for as long as `keep` lives,
// unless memory runs short.
struct record_loan {
  std::weak_ptr<const record_batch> owner;  // lock it before you read the message
  std::string_view message;
  std::shared_ptr<void> keep;
  std::string_view plain_entry;  // the whole record with its header; `message` is a part of it
};

// Thrown if the record has left history, and the journal has not stored it yet.
struct journal_is_behind : error {
  using error::error;
};

// Throws journal_is_behind, or another logchute::error if the journal cannot be read.
std::optional<record_loan> borrow_record(hub& from, std::uint64_t seq);

}  // namespace logchute
