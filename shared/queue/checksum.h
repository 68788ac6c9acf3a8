// Computes the checksum that follows each entry, in a queue that has checksums turned on.
#pragma once

#include "logchute/detail/kept_block.h"
#include "shared/record/entry.h"
#include "shared/util/hash.h"

namespace logchute {

constexpr std::uint64_t checksum_seed(std::uint32_t block, std::uint32_t generation) {
  return std::uint64_t{block} << 32 | generation;
}

// Returns the checksum of the entry at `start`. It omits the fields that the reader overwrites:
// entry_header::order and, in an entry that reports lost records, all of the body except
// loss_body::total. `generation` counts the reuses of the block. It is part of the seed, so an
// entry from an earlier use of the block fails the check.
inline std::uint64_t entry_checksum(const char* start, const entry_header& header,
                                    std::uint32_t block, std::uint32_t generation) {
  const std::uint64_t seed = checksum_seed(block, generation);
  if (header.kind == entry_kind::call && header.size <= detail::largest_quickly_summed) {
    return detail::quick_checksum(start, static_cast<std::size_t>(entry_size(header.size)), seed);
  }
  const std::size_t body =
      header.kind == entry_kind::loss ? sizeof loss_body::total : std::size_t{header.size};
  return hash({start + sizeof header.order, sizeof header - sizeof header.order + body}, seed);
}

}  // namespace logchute
