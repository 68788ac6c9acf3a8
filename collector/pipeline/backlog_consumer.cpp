// How an output reads from the backlog, the list of batches that some output still needs.
#include <algorithm>

#include "collector/pipeline/backlog.h"

namespace logchute {
namespace {

using namespace std::chrono_literals;

// While records arrive faster than this, enlarge() waits for more of them.
constexpr std::uint64_t burst_per_millisecond = 256 * KiB;
// How far wait_for_destinations() lets a consumer get ahead. The copies of this many batches still
// fit in the processor's cache.
constexpr std::uint64_t most_batches_ahead = 6;

}  // namespace

void backlog::consumer::pass() {
  moved_at_.store(clock::time_point::max(), std::memory_order_relaxed);
  const platform::mutex_lock lock(owner_.mutex_);
  const batch_index before = std::exchange(position_, std::max(position_, after_current_));
  // If batches must leave the queue before the subscribers' consumer has read them, remove them
  // now. The caller's copy of the batch still exists, so that consumer can share it.
  owner_.revoke_if_needed();
  owner_.finish_passed();
  owner_.join_between(before, position_);

  batch_index first_needed = owner_.end_;
  for (const consumer_ptr& each : owner_.consumers_) {
    if (each->shares_copies()) first_needed = std::min(first_needed, each->position_);
  }
  owner_.trim_copies(first_needed, 0);
  owner_.passed_.notify_all();
}

bool backlog::consumer::shares_copies() const {
  return threshold_ != no_level || kind_ == output_kind::streams ||
         owner_.lowest_threshold() == no_level;
}

void backlog::consumer::wait_for_destinations() {
  pass();
  platform::mutex_lock lock(owner_.mutex_);
  // Small batches cost little to copy again, and waiting after each one would cost much time.
  if (delivery_size_ < batch::target_size / 2) return;
  owner_.passed_.wait_for(lock, 5ms, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(owner_.mutex_) {
    std::optional<batch_index> lead;
    for (const consumer_ptr& each : owner_.consumers_) {
      if (each->kind_ == output_kind::streams || each->kind_ == output_kind::crash_folder ||
          !each->shares_copies() || each->stalled_for() > 20ms)
        continue;
      lead = std::max({lead.value_or(0), each->position_, each->after_current_});
    }
    // The copies of a short backlog are all kept, however far ahead this consumer runs.
    return !lead || position_ < *lead + most_batches_ahead ||
           owner_.end_ < *lead + most_kept / batch::target_size;
  });
}

std::optional<backlog::delivery> backlog::consumer::next(clock::time_point deadline) {
  pass();
  platform::mutex_lock lock(owner_.mutex_);
  const auto was_moved = [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(owner_.mutex_) {
    return this == owner_.streams_ && !(owner_.gaps_.empty() && owner_.revoked_.empty());
  };
  const auto ready = [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(owner_.mutex_) {
    return position_ < owner_.end_ || was_moved();
  };
  // Some standard libraries overflow when asked to wait until time_point::max().
  owner_.changed_.wait_until(lock, std::min(deadline, clock::now() + 24h),
                             [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(owner_.mutex_) {
                               return stopped() || interrupted_ || ready() || position_ >= last_;
                             });
  if (position_ >= last_) stopped_.store(true);
  if (std::exchange(interrupted_, false) || stopped() || !ready()) return {};
  if (was_moved()) {
    note_progress();
    return owner_.take_revoked();
  }

  after_current_ = position_;
  delivery_size_ = 0;
  return take_following(lock);
}

// Takes the batch at after_current_. It releases the lock while it copies.
backlog::delivery backlog::consumer::take_following(platform::mutex_lock& lock) {
  const batch_index at = after_current_;
  queued_batch& current = owner_.items_.at(at);
  after_current_ += current.records.parts;
  delivery_size_ += current.records.copy_size;
  const format_threshold own = threshold_;
  const format_threshold lowest = owner_.lowest_threshold();
  const bool is_private = !shares_copies();
  copying_ = true;
  lock.unlock();
  record_batch_ptr copy =
      is_private ? new_copy(current, own, expander_) : copy_of(current, own, lowest, expander_);
  lock.lock();
  copying_ = false;
  if (stopped()) owner_.changed_.notify_all();

  if (!is_private && !current.kept && at >= owner_.first_kept_ && copy->memory() <= most_kept / 4) {
    current.kept = copy;
    owner_.kept_size_ += copy->memory();
    owner_.trim_copies(at, most_kept);
  }
  note_progress();
  return delivery{current.queue, std::move(copy), current.records.completes};
}

std::vector<record_batch_ptr> backlog::consumer::enlarge(const delivery& current,
                                                         std::uint64_t size) {
  const clock::time_point start = clock::now();
  std::vector<record_batch_ptr> parts{current.records};
  // A batch over the usual size is one large record, and is delivered alone.
  if (size == 0 || delivery_size_ > batch::target_size) return parts;
  platform::mutex_lock lock(owner_.mutex_);
  const auto has_more = [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(owner_.mutex_) {
    return after_current_ < owner_.end_;
  };
  while (true) {
    const clock::time_point end_of_burst = start + 1ms * (delivery_size_ / burst_per_millisecond);
    if (!owner_.changed_.wait_until(lock, std::min(end_of_burst, clock::now() + 2ms), has_more) ||
        position_ >= after_current_ || after_current_ >= last_ || stopped()) {
      break;
    }
    const queued_batch& more = owner_.items_.at(after_current_);
    if (more.queue != current.queue || more.records.copy_size > batch::target_size ||
        delivery_size_ + more.records.copy_size > size) {
      break;
    }
    parts.push_back(take_following(lock).records);
  }
  return parts;
}

backlog::clock::duration backlog::consumer::stalled_for() const {
  const auto now = clock::now();
  return now - std::min(now, moved_at_.load(std::memory_order_relaxed));
}

bool backlog::consumer::pause(clock::duration time) {
  platform::mutex_lock lock(owner_.mutex_);
  return !owner_.changed_.wait_for(lock, time, [&] { return stopped(); });
}

void backlog::consumer::set_threshold(format_threshold threshold) {
  const platform::mutex_lock lock(owner_.mutex_);
  threshold_ = threshold;
}

void backlog::consumer::interrupt() {
  const platform::mutex_lock lock(owner_.mutex_);
  interrupted_ = true;
  owner_.changed_.notify_all();
}

void backlog::consumer::stop() {
  stopped_.store(true);
  interrupt();
}

void backlog::consumer::move_to(batch_index start) {
  const platform::mutex_lock lock(owner_.mutex_);
  position_ = std::max(position_, start);
}

backlog::batch_index backlog::consumer::place() const {
  const platform::mutex_lock lock(owner_.mutex_);
  return position_;
}

std::optional<std::uint64_t> backlog::consumer::next_seq(const mapped_queue& queue) const {
  const platform::mutex_lock lock(owner_.mutex_);
  for (auto each = owner_.items_.lower_bound(position_); each != owner_.items_.end(); ++each) {
    if (each->second.queue.get() == &queue) return each->second.records.first_seq;
  }
  const auto found = owner_.pushed_until_.find(queue.identity());
  return found == owner_.pushed_until_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace logchute
