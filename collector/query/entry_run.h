// A reference to consecutive entries of one priority, in a subscriber's outbox (its send queue).
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "collector/records/cursor.h"
#include "collector/records/record_batch.h"
#include "shared/record/record.h"

namespace logchute {

struct entry_run {
  record_batch_ptr owner;
  std::string_view bytes;
  std::uint64_t records = 0;  // see records_in()
  std::uint64_t charge = 0;  // the part of `owner`'s memory that counts towards the outbox's budget
  priority rank = normal;
  bool fragmented = false;  // it is a single entry, to be sent in fragments

  [[nodiscard]] std::uint64_t first_seq() const { return load<entry_header>(bytes.data()).order; }
};

// How many records an entry stands for: 1, or for a loss notice the number of lost records.
inline std::uint64_t records_in(const record& item) {
  return std::max<std::uint64_t>(item.lost, 1);
}

}  // namespace logchute
