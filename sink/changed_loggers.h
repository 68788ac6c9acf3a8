// The loggers whose level `logchute level` has overridden, and the level that each must get back. A
// "listener" is an object that applies those overrides in the application. All listeners of a
// process share one such list, so that no listener mistakes another listener's override for a
// logger's own level.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "logchute/detail/level_watch.h"

namespace logchute::detail {

struct level_wish {
  std::shared_ptr<void> logger;
  int level;
};

// This class is not thread-safe, so the caller must hold a lock.
class changed_loggers {
 public:
  // Each of these pointers may be the last reference to a logger. So drop them only where it is
  // safe for a logger's destructor to run, such as after releasing the lock.
  using borrowed = std::vector<std::shared_ptr<void>>;

  // Replaces the levels that `listener` has asked for. Where listeners differ, the lowest level
  // wins.
  [[nodiscard]] borrowed impose(const void* listener, const logger_access& access,
                                const std::vector<level_wish>& wishes);
  // Gives every logger its own level back.
  void restore_all();

 private:
  struct wisher {
    const void* listener;
    int level;
    logger_access access;
  };
  struct change {
    int own;                      // the level that the application set, which undo() restores
    int imposed;                  // the level that move_to() set last
    std::vector<wisher> wishers;  // the listeners that ask for a level for this logger

    void move_to(int level, void* logger, const logger_access& access);
    void undo(void* logger, const logger_access& access) const;
  };

  std::map<std::weak_ptr<void>, change, std::owner_less<>> all_;
};

}  // namespace logchute::detail
