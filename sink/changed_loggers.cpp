#include "sink/changed_loggers.h"

#include <algorithm>

namespace logchute::detail {

// In the next two functions, a current level other than `imposed` means that the application has
// changed the level since we overrode it. The application's new level is then the level that the
// logger must get back.

void changed_loggers::change::move_to(int level, void* logger, const logger_access& access) {
  const int current = access.level_of(logger);
  if (current != imposed) own = current;
  if (current != level) access.set_level(logger, level);
  imposed = level;
}

void changed_loggers::change::undo(void* logger, const logger_access& access) const {
  if (access.level_of(logger) == imposed) access.set_level(logger, own);
}

changed_loggers::borrowed changed_loggers::impose(const void* listener, const logger_access& access,
                                                  const std::vector<level_wish>& wishes) {
  borrowed held;
  held.reserve(all_.size() + wishes.size());
  for (auto& [logger, state] : all_) {
    std::erase_if(state.wishers, [&](const wisher& each) { return each.listener == listener; });
  }
  for (const auto& [logger, level] : wishes) {
    const int current = access.level_of(logger.get());
    change& state = all_.try_emplace(logger, change{current, current}).first->second;
    state.wishers.push_back({listener, level, access});
  }

  for (auto at = all_.begin(); at != all_.end();) {
    void* logger = held.emplace_back(at->first.lock()).get();
    change& state = at->second;
    if (logger != nullptr && !state.wishers.empty()) {
      state.move_to(std::ranges::min(state.wishers, {}, &wisher::level).level, logger, access);
      ++at;
    } else {
      if (logger != nullptr) state.undo(logger, access);
      at = all_.erase(at);
    }
  }
  return held;
}

void changed_loggers::restore_all() {
  for (const auto& [known, state] : all_) {
    const auto logger = known.lock();
    if (logger && !state.wishers.empty()) state.undo(logger.get(), state.wishers[0].access);
  }
  all_.clear();
}

}  // namespace logchute::detail
