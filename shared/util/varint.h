// Variable-length integers (LEB128). The collector's journal files and protobuf both use them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace logchute {

template <class Output>
Output put_varint(Output to, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) *to++ = static_cast<char>(value | 0x80);
  *to++ = static_cast<char>(value);
  return to;
}

// Removes a number from the front of `from`. Returns nothing if it is incomplete or too long.
inline std::optional<std::uint64_t> take_varint(std::string_view& from) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !from.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(from.front());
    from.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  return {};
}

}  // namespace logchute
