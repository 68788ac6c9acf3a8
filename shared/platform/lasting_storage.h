// Storage for the systems that can neither fill nor punch a hole in a mapped file: Windows and
// macOS. Writing zeros there could land on another process's record, so a range gets its storage by
// being dirtied as it is and written out. It then keeps it for as long as the file exists.
#pragma once

#include <cstddef>
#include <cstdint>

#include "shared/util/bytes.h"

namespace logchute::platform {

// Storage is taken in steps of this size, each once by each process that writes there.
constexpr std::uint64_t storage_step = 256 * KiB;

// The size of mapping::settled_.
constexpr std::size_t storage_steps(std::uint64_t size) {
  return static_cast<std::size_t>(round_up(size, storage_step) / storage_step);
}

// Marks each page as changed, and changes nothing, whoever else is writing to it.
void dirty_pages(char* first, std::size_t size);

// Each system's own: dirties the pages and writes them out. False if there is no room.
bool settle_pages(char* first, std::size_t size);

}  // namespace logchute::platform
