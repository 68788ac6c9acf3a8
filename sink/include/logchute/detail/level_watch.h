// The interface to the compiled part of level_listener, which applies the level overrides of
// `logchute level` to the application's loggers. This interface uses no spdlog type.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

namespace logchute::detail {

class log_writer;

struct named_logger {
  std::string_view name;
  std::shared_ptr<void> logger;
};

// Functions through which the compiled code calls the application's own spdlog.
struct logger_access {
  std::function<std::vector<named_logger>()> registered;
  int (*level_of)(void* logger);
  void (*set_level)(void* logger, int level);
};

class level_watch {
 public:
  level_watch() noexcept;
  level_watch(const level_watch&) = delete;
  level_watch& operator=(const level_watch&) = delete;
  ~level_watch();

  // Call this at most once. `writer` must be open, and must outlive this object.
  void start(log_writer& writer, const logger_access& access);

 private:
  class impl;
  std::unique_ptr<impl> impl_;
};

}  // namespace logchute::detail
