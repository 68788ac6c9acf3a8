// An spdlog::logger whose own member functions leave formatting to the collector. A call copies its
// arguments into the queue. Once it has returned, its record survives a crash, like any other.
//
//   auto log = logchute::create_logger("orders");
//   log->info("order {} filled at {:.2f}", id, price);
//
// A call that the collector cannot format takes spdlog's usual path to the same sink, and gives the
// same text in the same order. A call through a pointer to spdlog::logger also takes that path,
// because spdlog's functions are not virtual. For spdlog's macros and free functions, see
// <logchute/spdlog.h>.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "logchute/context.h"
#include "logchute/detail/dispatch.h"

namespace logchute {

class logger final : public spdlog::logger {
 public:
  using spdlog::logger::logger;

  // Inherit spdlog's overloads for wide strings and explicit times. The functions below hide the
  // rest.
  using spdlog::logger::critical;
  using spdlog::logger::debug;
  using spdlog::logger::error;
  using spdlog::logger::info;
  using spdlog::logger::log;
  using spdlog::logger::trace;
  using spdlog::logger::warn;

  template <class... Args>
  LOGCHUTE_ALWAYS_INLINE void log(spdlog::source_loc place, spdlog::level::level_enum severity,
                                  spdlog::format_string_t<Args...> format, Args&&... args) {
    detail::dispatch::log(*this, place, severity, flags, format, std::forward<Args>(args)...);
  }
  LOGCHUTE_ALWAYS_INLINE void log(spdlog::source_loc place, spdlog::level::level_enum severity,
                                  spdlog::string_view_t message) {
    detail::dispatch::log_text(*this, place, severity, flags, message);
  }

  // All other overloads call one of the two functions above, as in spdlog.

  template <class... Args>
  LOGCHUTE_ALWAYS_INLINE void log(spdlog::level::level_enum severity,
                                  spdlog::format_string_t<Args...> format, Args&&... args) {
    log(spdlog::source_loc{}, severity, format, std::forward<Args>(args)...);
  }
  template <class T,
            typename std::enable_if<!spdlog::is_convertible_to_any_format_string<const T&>::value,
                                    int>::type = 0>
  LOGCHUTE_ALWAYS_INLINE void log(spdlog::source_loc place, spdlog::level::level_enum severity,
                                  const T& value) {
    log(place, severity, "{}", value);
  }
  template <class T>
  LOGCHUTE_ALWAYS_INLINE void log(spdlog::level::level_enum severity, const T& message) {
    log(spdlog::source_loc{}, severity, message);
  }
  LOGCHUTE_ALWAYS_INLINE void log(spdlog::level::level_enum severity,
                                  spdlog::string_view_t message) {
    log(spdlog::source_loc{}, severity, message);
  }

  template <class... Args>
  LOGCHUTE_ALWAYS_INLINE void trace(spdlog::format_string_t<Args...> format, Args&&... args) {
    log(spdlog::level::trace, format, std::forward<Args>(args)...);
  }
  template <class... Args>
  LOGCHUTE_ALWAYS_INLINE void debug(spdlog::format_string_t<Args...> format, Args&&... args) {
    log(spdlog::level::debug, format, std::forward<Args>(args)...);
  }
  template <class... Args>
  LOGCHUTE_ALWAYS_INLINE void info(spdlog::format_string_t<Args...> format, Args&&... args) {
    log(spdlog::level::info, format, std::forward<Args>(args)...);
  }
  template <class... Args>
  LOGCHUTE_ALWAYS_INLINE void warn(spdlog::format_string_t<Args...> format, Args&&... args) {
    log(spdlog::level::warn, format, std::forward<Args>(args)...);
  }
  template <class... Args>
  LOGCHUTE_ALWAYS_INLINE void error(spdlog::format_string_t<Args...> format, Args&&... args) {
    log(spdlog::level::err, format, std::forward<Args>(args)...);
  }
  template <class... Args>
  LOGCHUTE_ALWAYS_INLINE void critical(spdlog::format_string_t<Args...> format, Args&&... args) {
    log(spdlog::level::critical, format, std::forward<Args>(args)...);
  }

  template <class T>
  LOGCHUTE_ALWAYS_INLINE void trace(const T& message) {
    log(spdlog::level::trace, message);
  }
  template <class T>
  LOGCHUTE_ALWAYS_INLINE void debug(const T& message) {
    log(spdlog::level::debug, message);
  }
  template <class T>
  LOGCHUTE_ALWAYS_INLINE void info(const T& message) {
    log(spdlog::level::info, message);
  }
  template <class T>
  LOGCHUTE_ALWAYS_INLINE void warn(const T& message) {
    log(spdlog::level::warn, message);
  }
  template <class T>
  LOGCHUTE_ALWAYS_INLINE void error(const T& message) {
    log(spdlog::level::err, message);
  }
  template <class T>
  LOGCHUTE_ALWAYS_INLINE void critical(const T& message) {
    log(spdlog::level::critical, message);
  }

  std::shared_ptr<spdlog::logger> clone(std::string logger_name) override {
    auto copy = std::make_shared<logger>(*this);
    copy->name_ = std::move(logger_name);
    return copy;
  }

 private:
  static constexpr int flags = detail::call_site::from_our_logger;
};

// Makes and registers a logchute::logger. make_logger() does the same for a plain spdlog::logger.
inline std::shared_ptr<logger> create_logger(const std::string& name, std::string_view queue = {},
                                             sink_options options = {}) {
  auto made = std::make_shared<logger>(name, std::make_shared<sink>(queue, std::move(options)));
  spdlog::initialize_logger(made);
  return made;
}

}  // namespace logchute
