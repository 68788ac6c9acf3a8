// Which C++ types the collector can format, and how each becomes one of `argument_type`.
#pragma once

#include <cmath>
#include <cstring>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "logchute/detail/arguments.h"
#include "logchute/detail/put.h"

namespace logchute::detail {

template <class T, class... Candidates>
constexpr bool is_among = (std::is_same_v<T, Candidates> || ...);

template <class T>
inline constexpr bool is_sized_string = std::is_same_v<T, std::string_view>;
template <class Allocator>
inline constexpr bool is_sized_string<std::basic_string<char, std::char_traits<char>, Allocator>> =
    true;

struct not_deferred {};

// An argument of a type that the collector does not know, already turned into the bytes that
// argument_type::text describes. Usually that is text which the application has formatted.
struct text_value : std::string_view {
  explicit text_value(std::string_view bytes) : std::string_view(bytes) {}
};

// Converts the value to one of a few types that fmt prints the same, so that call sites can share
// code.
template <class T>
auto simplified(const T& value) {
  using type = std::decay_t<T>;
  if constexpr (is_among<type, bool, char, float, double>) {
    return type{value};
  } else if constexpr (is_among<type, signed char, short, int, long, long long>) {
    return static_cast<long long>(value);
  } else if constexpr (is_among<type, unsigned char, unsigned short, unsigned, unsigned long,
                                unsigned long long>) {
    return static_cast<unsigned long long>(value);
  } else if constexpr (is_among<type, void*, const void*, std::nullptr_t>) {
    return static_cast<const void*>(value);
  } else if constexpr (is_among<type, char*, const char*>) {
    return static_cast<const char*>(value);
  } else if constexpr (is_sized_string<T>) {
    return std::string_view(value.data(), value.size());
  } else {
    return not_deferred{};
  }
}

template <class T>
using simplified_t = decltype(simplified(std::declval<const std::remove_reference_t<T>&>()));

template <class T>
constexpr bool is_simple = !std::is_same_v<simplified_t<T>, not_deferred>;

template <class T>
constexpr argument_type type_of =
    std::is_same_v<T, long long>            ? argument_type::signed_integer
    : std::is_same_v<T, unsigned long long> ? argument_type::unsigned_integer
    : std::is_same_v<T, float>              ? argument_type::float32
    : std::is_same_v<T, double>             ? argument_type::float64
    : std::is_same_v<T, bool>               ? argument_type::boolean
    : std::is_same_v<T, char>               ? argument_type::character
    : std::is_same_v<T, const void*>        ? argument_type::pointer
    : std::is_same_v<T, text_value>         ? argument_type::text
                                            : argument_type::string;

template <class... Simple>
constexpr argument_types types_of() {
  argument_types types = 0;
  [[maybe_unused]] int index = 0;
  ((types |= static_cast<argument_types>(type_of<Simple>) << 4 * index++), ...);
  return types;
}

// Whether all versions of fmt print this value alike. They disagree on whether a float from 1e7 up
// is printed with an exponent.
template <class Simple>
bool is_portable_value([[maybe_unused]] Simple value) {
  if constexpr (std::is_same_v<Simple, float>) {
    return std::fabs(value) < 1e7F;
  } else {
    return true;
  }
}

// Returns the value's bits as they are stored in an entry, or 0 for a string or a text_value.
template <class Simple>
std::uint64_t bits_of([[maybe_unused]] Simple value) {
  if constexpr (std::is_floating_point_v<Simple>) {
    std::conditional_t<std::is_same_v<Simple, float>, std::uint32_t, std::uint64_t> bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
  } else if constexpr (type_of<Simple> == argument_type::pointer) {
    return reinterpret_cast<std::uintptr_t>(value);
  } else if constexpr (type_of<Simple> >= argument_type::string) {
    return 0;
  } else if constexpr (std::is_same_v<Simple, char>) {
    return static_cast<unsigned char>(value);
  } else {
    return static_cast<std::uint64_t>(value);
  }
}

// Turns a C string into a view. The caller must know that the format does not print it as a
// pointer.
LOGCHUTE_ALWAYS_INLINE std::string_view measured(const char* text) {
  return text != nullptr ? text : "(null)";
}
template <class Simple>
LOGCHUTE_ALWAYS_INLINE Simple measured(Simple value) {
  return value;
}

template <class Measured>
LOGCHUTE_ALWAYS_INLINE std::size_t size_of([[maybe_unused]] Measured value) {
  if constexpr (type_of<Measured> >= argument_type::string) {
    return sizeof(std::uint32_t) + value.size();
  } else {
    return sizeof(std::uint64_t);
  }
}

template <class Measured>
LOGCHUTE_ALWAYS_INLINE char* put_argument(char* to, Measured value) {
  if constexpr (type_of<Measured> >= argument_type::string) {
    return put(store(to, static_cast<std::uint32_t>(value.size())), value);
  } else {
    return store(to, bits_of(value));
  }
}

// A call's arguments, ready to be written. measured() has turned each C string into a view, so all
// sizes are known.
template <class... Measured>
class argument_pack {
 public:
  static constexpr argument_types types = types_of<Measured...>();

  LOGCHUTE_ALWAYS_INLINE explicit argument_pack(Measured... each) : values_(each...) {}

  [[nodiscard]] LOGCHUTE_ALWAYS_INLINE std::size_t size() const { return size(indices{}); }
  LOGCHUTE_ALWAYS_INLINE char* put_at(char* to) const { return put_at(to, indices{}); }

 private:
  using indices = std::index_sequence_for<Measured...>;

  template <std::size_t... Index>
  [[nodiscard]] LOGCHUTE_ALWAYS_INLINE std::size_t size(std::index_sequence<Index...>) const {
    return (std::size_t{0} + ... + size_of(std::get<Index>(values_)));
  }

  template <std::size_t... Index>
  LOGCHUTE_ALWAYS_INLINE char* put_at(char* to, std::index_sequence<Index...>) const {
    ((to = put_argument(to, std::get<Index>(values_))), ...);
    return to;
  }

  std::tuple<Measured...> values_;
};

template <class... Simple>
LOGCHUTE_ALWAYS_INLINE auto pack_of(Simple... args) {
  return argument_pack<decltype(measured(args))...>(measured(args)...);
}

// A type-erased reference to an argument_pack, for code that is not a template.
struct any_arguments {
  template <class Pack>
  explicit any_arguments(const Pack& of)
      : pack(&of), size(of.size()), put_pack([](const void* self, char* to) {
          return static_cast<const Pack*>(self)->put_at(to);
        }) {}
  char* put_at(char* to) const { return put_pack(pack, to); }

  const void* pack;
  std::size_t size;
  char* (*put_pack)(const void* pack, char* to);
};

}  // namespace logchute::detail
