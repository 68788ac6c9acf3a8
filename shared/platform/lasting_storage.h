// Allocates storage in a mapped file on Windows and macOS, which have no call that allocates or
// frees a part of a mapped sparse file. Writing zeros could overwrite another process's record. So
// a range gets storage by being marked dirty and flushed. The range then keeps its storage for as
// long as the file exists.
#pragma once

#include <cstddef>
#include <cstdint>

#include "shared/util/bytes.h"

namespace logchute::platform {

// Storage is allocated in steps of this size. Each writing process allocates each step only once.
constexpr std::uint64_t storage_step = 256 * KiB;

constexpr std::size_t storage_steps(std::uint64_t size) {
  return static_cast<std::size_t>(round_up(size, storage_step) / storage_step);
}

// Marks each page as dirty without changing its bytes, even while other processes write to it.
void dirty_pages(char* first, std::size_t size);

// Marks the pages as dirty and flushes them, in each system's own way. False if there is no room.
bool settle_pages(char* first, std::size_t size);

}  // namespace logchute::platform
