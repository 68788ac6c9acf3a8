#include "collector/subscribe/search_scheduler.h"

#include <algorithm>
#include <set>

#include "shared/util/bytes.h"

namespace logchute {
namespace {

constexpr std::chrono::milliseconds time_slice{10};
// A waiting search keeps its record batch in memory. Once all waiting searches together keep this
// much, the running search finishes its batch before it lets another one run.
constexpr std::uint64_t most_held_by_searches = 128 * MiB;

}  // namespace

search_scheduler::turn::turn(search_scheduler& owner, const std::atomic<bool>& stopped)
    : owner_(owner), scope_([this, &stopped](std::string_view text) {
        if (!stopped.load()) yield(text);
        return !stopped.load();
      }) {
  platform::mutex_lock lock(owner_.mutex_);
  owner_.wait_for_turn(*this, lock);
}

search_scheduler::turn::~turn() {
  const platform::mutex_lock lock(owner_.mutex_);
  owner_.end_turn();
}

void search_scheduler::wait_for_turn(turn& waiting, platform::mutex_lock& lock) {
  turns_.push_back(&waiting);
  while (turns_.front() != &waiting) waiting.is_first_.wait(lock);
  waiting.started_ = std::chrono::steady_clock::now();
}

void search_scheduler::end_turn() {
  turns_.pop_front();
  if (!turns_.empty()) turns_.front()->is_first_.notify_one();
}

void search_scheduler::turn::yield(std::string_view text) {
  platform::mutex_lock lock(owner_.mutex_);
  text_ = text;
  if (std::chrono::steady_clock::now() - started_ < time_slice) return;
  // Keep the turn if the waiting searches hold too much memory. This search's own text is not
  // counted, so that one very large text cannot block the others.
  if (owner_.held_by_turns() > most_held_by_searches + text.size()) return;
  owner_.end_turn();
  owner_.wait_for_turn(*this, lock);
}

std::uint64_t search_scheduler::held_by_turns() const {
  std::set<const char*> seen;
  std::uint64_t total = 0;
  for (const turn* each : turns_) {
    const std::string_view text = each->text_;
    // A small text keeps its whole record batch in memory, so it counts as 1 MiB.
    if (!text.empty() && seen.insert(text.data()).second) {
      total += std::max<std::uint64_t>(text.size(), MiB);
    }
  }
  return total;
}

std::uint64_t search_scheduler::held_bytes() const {
  const platform::mutex_lock lock(mutex_);
  return held_by_turns();
}

}  // namespace logchute
