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

// memcpy that returns the end. For a short text, two overlapping moves beat the library call.
LOGCHUTE_ALWAYS_INLINE char* put(char* to, std::string_view text) {
  const char* from = text.data();
  const std::size_t size = text.size();
  const auto both_ends = [&](auto width) {
    std::memcpy(to, from, width);
    std::memcpy(to + size - width, from + size - width, width);
  };
  if (size <= 16) {
    if (size >= 8) {
      both_ends(std::integral_constant<std::size_t, 8>());
    } else if (size >= 4) {
      both_ends(std::integral_constant<std::size_t, 4>());
    } else if (size > 0) {
      to[0] = from[0];
      to[size / 2] = from[size / 2];
      to[size - 1] = from[size - 1];
    }
  } else if (size > 128) {
    std::memcpy(to, from, size);
  } else if (size > 64) {
    both_ends(std::integral_constant<std::size_t, 64>());
  } else if (size > 32) {
    both_ends(std::integral_constant<std::size_t, 32>());
  } else {
    both_ends(std::integral_constant<std::size_t, 16>());
  }
  return to + size;
}

// memcmp for the same short names.
inline bool same_bytes(const char* known, std::string_view text) {
  const std::size_t size = text.size();
  const auto ends_match = [&]<class Word>(Word) {
    return load<Word>(known) == load<Word>(text.data()) &&
           load<Word>(known + size - sizeof(Word)) == load<Word>(text.data() + size - sizeof(Word));
  };
  if (size >= 4 && size <= 8) return ends_match(std::uint32_t{});
  if (size >= 8 && size <= 16) return ends_match(std::uint64_t{});
  return std::string_view(known, size) == text;
}

}  // namespace logchute
