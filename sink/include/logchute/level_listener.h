// Lets `logchute level 'db.*' debug --for 10m` change this application's log levels.
//
//   auto sink = std::make_shared<logchute::sink>();
//   spdlog::register_logger(std::make_shared<spdlog::logger>("db.pool", sink));
//   logchute::level_listener listener(sink);
//
// `logchute level` stores level overrides in the sink's queue. While a listener exists, its thread
// applies them to spdlog's registered loggers. A logger gets its own level back when its override
// ends or the listener is destroyed. A forked child starts with its loggers' own levels, and must
// make its own listener.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "logchute/detail/level_watch.h"
#include "logchute/sink.h"

namespace logchute {

class level_listener {
 public:
  // Applies the current overrides before it returns. Does nothing if the sink could not open its
  // queue, and so logs to sink_options::fallback. Throws std::system_error if it cannot start a
  // thread.
  explicit level_listener(std::shared_ptr<sink> source) : sink_(std::move(source)) {
    if (!sink_->fallback_) watch_.start(*sink_->writer_, {registered, level_of, set_level});
  }

 private:
  static std::vector<detail::named_logger> registered() {
    std::vector<detail::named_logger> all;
    spdlog::apply_all([&](std::shared_ptr<spdlog::logger> each) {
      all.push_back({each->name(), std::move(each)});
    });
    return all;
  }

  static int level_of(void* any) {
    return static_cast<int>(static_cast<spdlog::logger*>(any)->level());
  }

  static void set_level(void* any, int value) {
    static_cast<spdlog::logger*>(any)->set_level(static_cast<spdlog::level::level_enum>(value));
  }

  std::shared_ptr<sink> sink_;  // keeps the queue open for `watch_`
  detail::level_watch watch_;
};

}  // namespace logchute
