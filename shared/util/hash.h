// The hash function for checksums, and for hashes that become part of a stored name.
#pragma once

#include <cstdint>
#include <string_view>

namespace logchute {

// Returns the XXH3 hash. Its values are stored in files, so the algorithm must never change.
std::uint64_t hash(std::string_view bytes, std::uint64_t seed = 0);

}  // namespace logchute
