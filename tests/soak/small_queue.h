// A queue so small that a short test wraps it, fills it and reaches its reserve.
#pragma once

#include <string>

#include "shared/queue/mapped_queue.h"

namespace logchute::test {

// 1 MiB, of which three quarters are reserve. No option gives a reserve below 32 MiB.
constexpr layout::geometry small_geometry{
    .block_size = 4 * KiB, .blocks = 256, .primary_blocks = 64};

// Creates it, and returns an observer's view.
mapped_queue make_queue(const std::string& name, bool checksums = false,
                        const layout::geometry& geometry = small_geometry);

// How many blocks are in use, or marked as taken.
std::uint32_t blocks_in_use(const mapped_queue& queue);

}  // namespace logchute::test
