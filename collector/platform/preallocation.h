// ext4 books disk space page by page as it is written. Booking a large write's space in one call
// first makes the write about a quarter faster.
#pragma once

#include <cstdint>

namespace logchute::platform {

bool gains_by_allocating(int descriptor);
// Leaves the file's size as it is. A failure is left for the write to find.
void allocate_past_end(int descriptor, std::uint64_t end, std::uint64_t size);

}  // namespace logchute::platform
