#include "collector/journal/journal_progress.h"

namespace logchute {

journal_progress::journal_state journal_progress::now() const {
  const platform::mutex_lock lock(mutex_);
  return state_;
}

bool journal_progress::has_passed(std::uint64_t queue, std::uint64_t seq) const {
  const platform::mutex_lock lock(mutex_);
  const auto found = passed_.find(queue);
  return found == passed_.end() || found->second >= seq;
}

void journal_progress::wait_for_more(const journal_position& known_end,
                                     std::chrono::nanoseconds timeout,
                                     const std::function<bool()>& give_up) const {
  platform::mutex_lock lock(mutex_);
  // Some standard libraries overflow when asked to wait for the longest possible time.
  changed_.wait_for(
      lock, std::min<std::chrono::nanoseconds>(timeout, std::chrono::hours(24)),
      [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return state_.end != known_end || give_up(); });
}

void journal_progress::interrupt() const {
  const platform::mutex_lock lock(mutex_);
  changed_.notify_all();
}

void journal_progress::keep_only_for(const std::vector<std::string>& forwarders) const {
  const platform::mutex_lock lock(mutex_);
  std::map<std::string, journal_position> kept;
  for (const std::string& name : forwarders) kept[name] = first_unsent_[name];
  first_unsent_ = std::move(kept);
}

void journal_progress::note_sent(const std::string& forwarder,
                                 const journal_position& first_unsent) const {
  const platform::mutex_lock lock(mutex_);
  const auto found = first_unsent_.find(forwarder);
  if (found == first_unsent_.end()) return;
  // A forwarder has two threads, so an older position may arrive after a newer one.
  journal_position& known = found->second;
  if (known.journal != first_unsent.journal || known < first_unsent) known = first_unsent;
}

bool journal_progress::only_for_forwarders() const {
  const platform::mutex_lock lock(mutex_);
  return !first_unsent_.empty();
}

bool journal_progress::may_drop_before(const journal_position& end) const {
  const platform::mutex_lock lock(mutex_);
  return !first_unsent_.empty() && std::ranges::all_of(first_unsent_, [&](const auto& each) {
    return each.second.journal == end.journal && each.second >= end;
  });
}

void journal_progress::advance(const journal_state& to) {
  const platform::mutex_lock lock(mutex_);
  state_ = to;
  changed_.notify_all();
}

void journal_progress::fail() {
  const platform::mutex_lock lock(mutex_);
  state_.failing = true;
}

void journal_progress::pass(std::uint64_t queue, std::uint64_t seq) {
  const platform::mutex_lock lock(mutex_);
  passed_[queue] = std::max(passed_[queue], seq);
}

}  // namespace logchute
