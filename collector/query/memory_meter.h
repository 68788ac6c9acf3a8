// Measures the memory of the record batches that are kept for subscribers.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "collector/records/record_batch.h"

namespace logchute {

// A batch's memory plus a fixed overhead, which matters when each batch holds only one record.
inline std::uint64_t weight_of(const record_batch& records) { return records.memory() + 256; }

// Counts each batch once, however many subscribers share it.
class memory_meter {
 public:
  // Returns a pointer to the same batch, which is counted until the last copy of that pointer is
  // gone. The meter must outlive those copies.
  record_batch_ptr track(record_batch_ptr records) {
    const record_batch* const tracked = records.get();
    bytes_ += weight_of(*tracked);
    return {tracked, [this, owner = std::move(records)](const record_batch*) mutable {
              bytes_ -= weight_of(*owner);
              owner.reset();  // a weak_ptr keeps this closure alive, but must not keep the batch
            }};
  }

  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

 private:
  std::atomic<std::uint64_t> bytes_ = 0;
};

}  // namespace logchute
