// Moving plain values to and from bytes of any alignment.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

#include "shared/platform/cpu.h"

namespace logchute {

static_assert(std::endian::native == std::endian::little, "every stored format is little-endian");

constexpr std::uint64_t KiB = 1024;
constexpr std::uint64_t MiB = 1024 * KiB;
constexpr std::uint64_t GiB = 1024 * MiB;

template <class T>
constexpr T round_up(T value, std::type_identity_t<T> step) {
  return (value + step - 1) / step * step;
}

template <class T>
T load(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
char* store(char* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
  return to + sizeof value;
}

template <class T>
std::string_view bytes_of(const T& value) {
  static_assert(std::has_unique_object_representations_v<T>);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// In moves of at most 16 bytes: given more, a compiler may choose a slow string instruction.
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

// memcpy that returns the end. For a short text, two overlapping moves beat the library call.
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

template <class Word>
LOGCHUTE_ALWAYS_INLINE bool same_ends(const char* one, const char* other, std::size_t size) {
  return load<Word>(one) == load<Word>(other) &&
         load<Word>(one + size - sizeof(Word)) == load<Word>(other + size - sizeof(Word));
}

// memcmp for short names.
LOGCHUTE_ALWAYS_INLINE bool same_bytes(const char* known, std::string_view text) {
  const std::size_t size = text.size();
  if (size >= 4 && size <= 8) return same_ends<std::uint32_t>(known, text.data(), size);
  if (size >= 8 && size <= 16) return same_ends<std::uint64_t>(known, text.data(), size);
  return std::string_view(known, size) == text;
}

}  // namespace logchute
