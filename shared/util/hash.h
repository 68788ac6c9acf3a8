#pragma once

#include <cstdint>
#include <string_view>

namespace logchute {

// XXH3. Its values are stored, so it must never change.
std::uint64_t hash(std::string_view bytes, std::uint64_t seed = 0);

}  // namespace logchute
