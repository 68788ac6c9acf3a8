// Holds the state that an output, such as a log file, keeps for each queue that it collects.
#pragma once

#include <map>
#include <memory>

#include "collector/platform/mutex.h"
#include "shared/queue/mapped_queue.h"

namespace logchute {

// Safe to share between threads. A state that find() has returned stays valid after erase().
template <class State>
class per_queue {
 public:
  void set(const mapped_queue& queue, State state) {
    const platform::mutex_lock lock(mutex_);
    states_[&queue] = std::make_shared<State>(std::move(state));
  }

  void erase(const mapped_queue& queue) {
    const platform::mutex_lock lock(mutex_);
    states_.erase(&queue);
  }

  // Null if the queue has no state.
  [[nodiscard]] std::shared_ptr<State> find(const mapped_queue& queue) const {
    const platform::mutex_lock lock(mutex_);
    const auto found = states_.find(&queue);
    return found == states_.end() ? nullptr : found->second;
  }

 private:
  mutable platform::mutex mutex_;
  std::map<const mapped_queue*, std::shared_ptr<State>> states_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace logchute
