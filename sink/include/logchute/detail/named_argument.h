// Arguments that have a name, with fmt and with std::format.
#pragma once

#include <cstring>
#include <type_traits>
#include <utility>

#include "logchute/detail/checked_spdlog.h"

namespace logchute {

#ifdef SPDLOG_USE_STD_FORMAT

namespace detail {
template <class T>
struct named_argument {
  const char* name;
  const T& value;
};
}  // namespace detail

// Gives an argument a name, so that the record stores it as a field (a key and a value). The format
// still refers to the argument by its position, as in "{}".
template <class T>
detail::named_argument<T> arg(const char* name, const T& value) {
  return {name, value};
}

#else

using fmt::arg;

#endif

namespace detail {

template <class T>
using plain_t = std::remove_cv_t<std::remove_reference_t<T>>;

// Whether T is a type that logchute::arg() returns.
template <class T, class = void>
inline constexpr bool is_named = false;
template <class T>
inline constexpr bool is_named<
    T,
    std::enable_if_t<std::is_same_v<T, decltype(logchute::arg(std::declval<const char*>(),
                                                              std::declval<const T&>().value))>>> =
    true;

template <class Arg>
decltype(auto) without_name(Arg&& given) {
  if constexpr (is_named<plain_t<Arg>>) {
    return (given.value);
  } else {
    return std::forward<Arg>(given);
  }
}

// Returns `value`, with the name of `given` if that is a named argument.
template <class Arg, class Value>
decltype(auto) named_like([[maybe_unused]] const Arg& given, const Value& value) {
  if constexpr (is_named<Arg>) {
    return logchute::arg(given.name, value);
  } else {
    return (value);
  }
}

// Joins the arguments' names, each followed by a zero byte. The result is empty if no argument has
// a name.
template <class... Args>
class argument_names {
 public:
  explicit argument_names([[maybe_unused]] const Args&... args) {
    if constexpr (has_any) (append(args), ...);
  }
  [[nodiscard]] std::string_view view() const { return {names_.data(), names_.size()}; }

 private:
  static constexpr bool has_any = (is_named<Args> || ...);

  template <class Arg>
  void append([[maybe_unused]] const Arg& given) {
    if constexpr (is_named<Arg>) names_.append(given.name, given.name + std::strlen(given.name));
    names_.push_back('\0');
  }

  std::conditional_t<has_any, spdlog::memory_buf_t, std::string_view> names_;
};

}  // namespace detail
}  // namespace logchute

#ifdef SPDLOG_USE_STD_FORMAT
template <class T>
struct std::formatter<logchute::detail::named_argument<T>> : std::formatter<std::decay_t<const T>> {
  template <class Context>
  auto format(const logchute::detail::named_argument<T>& named, Context& context) const {
    return std::formatter<std::decay_t<const T>>::format(named.value, context);
  }
};
#endif
