// The loggers of one logchute_sink, by name.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "logchute/detail/level_watch.h"
#include "logchute/logchute.h"

struct logchute_logger {
  static constexpr int no_override = -1;

  [[nodiscard]] bool should_log(int level) const {
    const int imposed = override_level.load(std::memory_order_relaxed);
    return level >= (imposed != no_override ? imposed : own_level.load(std::memory_order_relaxed));
  }

  logchute_sink& sink;
  const std::string name;
  std::atomic<int> own_level = LOGCHUTE_TRACE;
  // The level that `logchute level` has set, or no_override. Only the level listener, which applies
  // that command's overrides, changes this value. When an override ends, the listener restores
  // no_override. The listener never changes `own_level`.
  std::atomic<int> override_level = no_override;
  // The listener thread identifies loggers by shared_ptr. This pointer to the logger serves only
  // that purpose, and never deletes the logger.
  const std::shared_ptr<void> identity{this, [](void*) {}};
  logchute_logger* next_in_bucket = nullptr;
};

namespace logchute::c_api {

// A hash table that only grows. It takes no lock, so that any thread may use it during a fork, and
// so may the forked child.
class logger_table {
 public:
  logger_table() = default;
  logger_table(const logger_table&) = delete;
  logger_table& operator=(const logger_table&) = delete;
  ~logger_table();

  logchute_logger& find_or_add(logchute_sink& sink, std::string_view name);
  // The result is valid for as long as this table.
  [[nodiscard]] detail::logger_access for_level_listener() const;

 private:
  [[nodiscard]] std::vector<detail::named_logger> all() const;

  std::array<std::atomic<logchute_logger*>, 256> buckets_{};
};

}  // namespace logchute::c_api
