#include "shared/platform/lasting_storage.h"

#include <algorithm>

#include "shared/platform/platform.h"

namespace logchute::platform {

void dirty_pages(char* first, std::size_t size) {
  constexpr std::size_t smallest_page = 4 * KiB;
  for (std::size_t at = 0; at < size; at += smallest_page) {
    // Adding 0 counts as a write, but changes no byte. Without volatile, a compiler may replace the
    // addition with a plain load.
    reinterpret_cast<volatile std::atomic<std::uint32_t>*>(first + at)
        ->fetch_add(0, std::memory_order_relaxed);
  }
}

// Neither Windows nor macOS has a file system in memory.
bool file::on_disk() const { return true; }

bool file::allocate(std::uint64_t size) { return mapping(*this, size, 0).back(0, size, true); }

bool mapping::back(std::uint64_t offset, std::uint64_t size, bool for_writing) const {
  if (!for_writing) return true;  // a range without storage can be read, and gives zeros
  for (std::size_t step = storage_steps(offset + 1) - 1; step < storage_steps(offset + size);
       ++step) {
    // Relaxed order is enough: the flag only avoids a repeated allocation, and guards no data.
    if (settled_[step].load(std::memory_order_relaxed)) continue;
    const std::uint64_t start = step * storage_step;
    const auto length = static_cast<std::size_t>(std::min(storage_step, size_ - start));
    if (!settle_pages(data_ + start, length)) return false;
    settled_[step].store(true, std::memory_order_relaxed);
  }
  return true;
}

void mapping::give_back(std::uint64_t, std::uint64_t) const {}
bool mapping::can_give_back() { return false; }

}  // namespace logchute::platform
