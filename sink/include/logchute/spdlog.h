// Include this instead of <spdlog/spdlog.h>. SPDLOG_INFO, SPDLOG_LOGGER_INFO, spdlog::info and the
// same calls for other levels then leave formatting to the collector. This works on a plain
// spdlog::logger or a logchute::logger that has a logchute::sink.
//
//   spdlog::set_default_logger(logchute::make_logger("orders"));
//   spdlog::info("order {} filled at {:.2f}", id, price);
//
// On any other logger, such as an async_logger or your own subclass, they work as in plain spdlog.
#pragma once

#include <string>
#include <type_traits>
#include <utility>

#include "logchute/logger.h"

namespace logchute::detail {

// Replaces the pointer to a logger in spdlog's macros. It has the overloads of log() that they use.
template <int Flags>
class logger_proxy {
 public:
  explicit logger_proxy(spdlog::logger& target) : target_(target) {}
  const logger_proxy* operator->() const { return this; }

  template <class... Args>
  LOGCHUTE_ALWAYS_INLINE void log(spdlog::source_loc place, spdlog::level::level_enum severity,
                                  spdlog::format_string_t<Args...> format, Args&&... args) const {
    dispatch::log(target_, place, severity, Flags, format, std::forward<Args>(args)...);
  }
  LOGCHUTE_ALWAYS_INLINE void log(spdlog::source_loc place, spdlog::level::level_enum severity,
                                  spdlog::string_view_t message) const {
    dispatch::log_text(target_, place, severity, Flags, message);
  }
  template <class T, std::enable_if_t<!spdlog::is_convertible_to_any_format_string<const T&>::value,
                                      int> = 0>
  LOGCHUTE_ALWAYS_INLINE void log(spdlog::source_loc place, spdlog::level::level_enum severity,
                                  const T& value) const {
    log(place, severity, "{}", value);
  }
#ifdef SPDLOG_WCHAR_TO_UTF8_SUPPORT
  template <class... Args>
  void log(spdlog::source_loc place, spdlog::level::level_enum severity,
           spdlog::wformat_string_t<Args...> format, Args&&... args) const {
    target_.log(place, severity, format, std::forward<Args>(args)...);
  }
  void log(spdlog::source_loc place, spdlog::level::level_enum severity,
           spdlog::wstring_view_t message) const {
    target_.log(place, severity, message);
  }
#endif

 private:
  spdlog::logger& target_;
};

template <class Pointer, class Logger, class = void>
inline constexpr bool points_to = false;
template <class Pointer, class Logger>
inline constexpr bool
    points_to<Pointer, Logger,
              std::enable_if_t<std::is_same_v<decltype(*std::declval<Pointer>()), Logger&>>> = true;

// spdlog's macros accept, as their logger, any value that has ->log(). This wraps a pointer to a
// spdlog::logger or a logchute::logger in a logger_proxy, and returns anything else unchanged.
template <class Pointer>
LOGCHUTE_ALWAYS_INLINE decltype(auto) for_macro(Pointer&& pointer) {
  if constexpr (points_to<Pointer, spdlog::logger>) {
    return logger_proxy<call_site::literal_source>(*pointer);
  } else if constexpr (points_to<Pointer, logger>) {
    return logger_proxy<call_site::literal_source | call_site::from_our_logger>(*pointer);
  } else {
    return std::forward<Pointer>(pointer);
  }
}

// Like spdlog::default_logger_raw(), but with one call into spdlog's library instead of three.
LOGCHUTE_ALWAYS_INLINE spdlog::logger* default_logger() {
#ifdef SPDLOG_HEADER_ONLY
  return spdlog::default_logger_raw();
#else
  static std::atomic<spdlog::details::registry*> known{nullptr};
  spdlog::details::registry* registry = known.load(std::memory_order_acquire);
  if (LOGCHUTE_UNLIKELY(registry == nullptr))
    known = registry = &spdlog::details::registry::instance();
  return registry->get_default_raw();
#endif
}

}  // namespace logchute::detail

#undef SPDLOG_LOGGER_CALL
#ifdef SPDLOG_NO_SOURCE_LOC
#define SPDLOG_LOGGER_CALL(logger, level, ...) \
  ::logchute::detail::for_macro(logger)->log(spdlog::source_loc{}, level, __VA_ARGS__)
#else
#define SPDLOG_LOGGER_CALL(logger, level, ...) \
  ::logchute::detail::for_macro(logger)->log(  \
      spdlog::source_loc{__FILE__, __LINE__, SPDLOG_FUNCTION}, level, __VA_ARGS__)
#endif

#if SPDLOG_ACTIVE_LEVEL <= SPDLOG_LEVEL_TRACE
#undef SPDLOG_TRACE
#define SPDLOG_TRACE(...) SPDLOG_LOGGER_TRACE(::logchute::detail::default_logger(), __VA_ARGS__)
#endif
#if SPDLOG_ACTIVE_LEVEL <= SPDLOG_LEVEL_DEBUG
#undef SPDLOG_DEBUG
#define SPDLOG_DEBUG(...) SPDLOG_LOGGER_DEBUG(::logchute::detail::default_logger(), __VA_ARGS__)
#endif
#if SPDLOG_ACTIVE_LEVEL <= SPDLOG_LEVEL_INFO
#undef SPDLOG_INFO
#define SPDLOG_INFO(...) SPDLOG_LOGGER_INFO(::logchute::detail::default_logger(), __VA_ARGS__)
#endif
#if SPDLOG_ACTIVE_LEVEL <= SPDLOG_LEVEL_WARN
#undef SPDLOG_WARN
#define SPDLOG_WARN(...) SPDLOG_LOGGER_WARN(::logchute::detail::default_logger(), __VA_ARGS__)
#endif
#if SPDLOG_ACTIVE_LEVEL <= SPDLOG_LEVEL_ERROR
#undef SPDLOG_ERROR
#define SPDLOG_ERROR(...) SPDLOG_LOGGER_ERROR(::logchute::detail::default_logger(), __VA_ARGS__)
#endif
#if SPDLOG_ACTIVE_LEVEL <= SPDLOG_LEVEL_CRITICAL
#undef SPDLOG_CRITICAL
#define SPDLOG_CRITICAL(...) \
  SPDLOG_LOGGER_CRITICAL(::logchute::detail::default_logger(), __VA_ARGS__)
#endif

// Each overload below is more specialised than spdlog's function of the same name, so the compiler
// prefers it. With fmt 9, Clang prefers a `First, Rest...` overload only if `Rest` is not empty. So
// calls with one argument have their own overloads.
namespace spdlog {

template <class Only>
LOGCHUTE_ALWAYS_INLINE void log(source_loc place, level::level_enum severity,
                                format_string_t<Only> format, Only&& only) {
  logchute::detail::dispatch::log(*logchute::detail::default_logger(), place, severity, 0, format,
                                  std::forward<Only>(only));
}

template <class Only>
LOGCHUTE_ALWAYS_INLINE void log(level::level_enum severity, format_string_t<Only> format,
                                Only&& only) {
  spdlog::log(source_loc{}, severity, format, std::forward<Only>(only));
}

template <class First, class... Rest>
LOGCHUTE_ALWAYS_INLINE void log(source_loc place, level::level_enum severity,
                                format_string_t<First, Rest...> format, First&& first,
                                Rest&&... rest) {
  logchute::detail::dispatch::log(*logchute::detail::default_logger(), place, severity, 0, format,
                                  std::forward<First>(first), std::forward<Rest>(rest)...);
}

template <class First, class... Rest>
LOGCHUTE_ALWAYS_INLINE void log(level::level_enum severity, format_string_t<First, Rest...> format,
                                First&& first, Rest&&... rest) {
  spdlog::log(source_loc{}, severity, format, std::forward<First>(first),
              std::forward<Rest>(rest)...);
}

#define LOGCHUTE_FREE_FUNCTIONS(name, severity)                                                    \
  template <class First, class... Rest>                                                            \
  LOGCHUTE_ALWAYS_INLINE void name(format_string_t<First, Rest...> format, First&& first,          \
                                   Rest&&... rest) {                                               \
    spdlog::log(level::severity, format, std::forward<First>(first), std::forward<Rest>(rest)...); \
  }                                                                                                \
  template <class Only>                                                                            \
  LOGCHUTE_ALWAYS_INLINE void name(format_string_t<Only> format, Only&& only) {                    \
    spdlog::log(level::severity, format, std::forward<Only>(only));                                \
  }                                                                                                \
  template <std::size_t Size>                                                                      \
  LOGCHUTE_ALWAYS_INLINE void name(const char(&message)[Size]) {                                   \
    logchute::detail::dispatch::log_text(*logchute::detail::default_logger(), {}, level::severity, \
                                         0, static_cast<const char*>(message));                    \
  }                                                                                                \
  template <class Allocator>                                                                       \
  LOGCHUTE_ALWAYS_INLINE void name(                                                                \
      const std::basic_string<char, std::char_traits<char>, Allocator>& message) {                 \
    logchute::detail::dispatch::log_text(*logchute::detail::default_logger(), {}, level::severity, \
                                         0, {message.data(), message.size()});                     \
  }

LOGCHUTE_FREE_FUNCTIONS(trace, trace)
LOGCHUTE_FREE_FUNCTIONS(debug, debug)
LOGCHUTE_FREE_FUNCTIONS(info, info)
LOGCHUTE_FREE_FUNCTIONS(warn, warn)
LOGCHUTE_FREE_FUNCTIONS(error, err)
LOGCHUTE_FREE_FUNCTIONS(critical, critical)
#undef LOGCHUTE_FREE_FUNCTIONS

}  // namespace spdlog
