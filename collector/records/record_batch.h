// Consecutive records, copied out of the queue once and shared by all outputs.
#pragma once

#include <cstdint>
#include <memory>

#include "shared/util/byte_buffer.h"

namespace logchute {

// Holds up to 1 MiB of the queue's entries (shared/record/entry.h) in order, or one larger record.
struct record_batch {
  std::uint64_t queue_identity = 0;  // each queue identity has its own sequence numbers
  std::uint64_t first_seq = 0;
  std::uint64_t next_seq = 0;  // a damage notice has the same number as the record after it
  byte_buffer bytes;
  // The log calls (format string and arguments) that no output wanted as text when the batch was
  // copied. They are not in `bytes`. See deferred/lazy_batch.h.
  byte_buffer unformatted;

  [[nodiscard]] bool empty() const { return bytes.empty() && unformatted.empty(); }
  [[nodiscard]] std::size_t memory() const { return bytes.capacity() + unformatted.capacity(); }
};

using record_batch_ptr = std::shared_ptr<const record_batch>;

inline std::shared_ptr<record_batch> new_batch(std::uint64_t queue_identity,
                                               std::uint64_t first_seq = 0,
                                               std::uint64_t next_seq = 0) {
  return std::make_shared<record_batch>(record_batch{queue_identity, first_seq, next_seq});
}

}  // namespace logchute
