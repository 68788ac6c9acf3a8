// Reading, writing and comparing values and text at any alignment.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

#include "logchute/detail/platform/cpu.h"

namespace logchute {

// Multiplies by 2^64 divided by the golden ratio. That spreads similar numbers over the result's
// top bits, and never gives two numbers the same result.
constexpr std::uint64_t mix_bits(std::uint64_t number) { return number * 0x9e37'79b9'7f4a'7c15; }

template <class T>
LOGCHUTE_ALWAYS_INLINE T load(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
LOGCHUTE_ALWAYS_INLINE char* store(char* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
  return to + sizeof value;
}

// Copies `Width` bytes, at most 16 at a time. For a larger copy, a compiler may choose a slow
// string instruction.
template <std::size_t Width>
LOGCHUTE_ALWAYS_INLINE void put_exactly(char* to, const char* from) {
  if constexpr (Width <= 16) {
    std::memcpy(to, from, Width);
  } else {
    put_exactly<Width / 2>(to, from);
    put_exactly<Width / 2>(to + Width / 2, from + Width / 2);
  }
}

template <std::size_t Width>
LOGCHUTE_ALWAYS_INLINE void put_both_ends(char* to, const char* from, std::size_t size) {
  put_exactly<Width>(to, from);
  put_exactly<Width>(to + size - Width, from + size - Width);
}

// Like memcpy, but returns the end of the copy. For a short text, two overlapping copies are faster
// than a call of memcpy.
LOGCHUTE_ALWAYS_INLINE char* put(char* to, std::string_view text) {
  const char* from = text.data();
  const std::size_t size = text.size();
  if (size <= 16) {
    if (size >= 8) {
      put_both_ends<8>(to, from, size);
    } else if (size >= 4) {
      put_both_ends<4>(to, from, size);
    } else if (size > 0) {
      to[0] = from[0];
      to[size / 2] = from[size / 2];
      to[size - 1] = from[size - 1];
    }
  } else if (size > 128) {
    std::memcpy(to, from, size);
  } else if (size > 64) {
    put_both_ends<64>(to, from, size);
  } else if (size > 32) {
    put_both_ends<32>(to, from, size);
  } else {
    put_both_ends<16>(to, from, size);
  }
  return to + size;
}

// Whether two texts of `size` bytes agree in their first and their last `Width` bytes.
template <std::size_t Width>
LOGCHUTE_ALWAYS_INLINE bool same_ends(const char* one, const char* other, std::size_t size) {
#ifdef __GNUC__
  using widest [[gnu::vector_size(16)]] = std::uint64_t;
#else
  using widest = std::uint64_t;
#endif
  using word = std::conditional_t<Width == 4, std::uint32_t,
                                  std::conditional_t<Width == 8, std::uint64_t, widest>>;
  const auto at = [&](std::size_t offset) {
    return load<word>(one + offset) ^ load<word>(other + offset);
  };
  word difference = at(0) | at(size - sizeof(word));
  for (std::size_t done = sizeof(word); done < Width; done += sizeof(word)) {
    difference |= at(done) | at(size - sizeof(word) - done);
  }
  if constexpr (sizeof(word) == 16) {
    return (difference[0] | difference[1]) == 0;
  } else {
    return difference == 0;
  }
}

// Whether `known` starts with `text`. For a short text, this is quicker than calling memcmp.
LOGCHUTE_ALWAYS_INLINE bool same_bytes(const char* known, std::string_view text) {
  const char* from = text.data();
  const std::size_t size = text.size();
  if (size > 16) {
    if (size > 64) return std::memcmp(known, from, size) == 0;
    return size > 32 ? same_ends<32>(known, from, size) : same_ends<16>(known, from, size);
  }
  if (size >= 8) return same_ends<8>(known, from, size);
  if (size >= 4) return same_ends<4>(known, from, size);
  return size == 0 || (known[0] == from[0] && known[size / 2] == from[size / 2] &&
                       known[size - 1] == from[size - 1]);
}

}  // namespace logchute
