// The backlog: its consumers first, then its list of batches, then the rules for the streams.
#include "collector/pipeline/backlog.h"

#include <algorithm>
#include <bit>

#include "collector/pipeline/batch_join.h"

namespace logchute {
namespace {

using namespace std::chrono_literals;

// The most memory for cached copies of batches. A consumer that is further behind copies again.
constexpr std::uint64_t most_kept = 40 * MiB;
// While records arrive faster than this, enlarge() waits for more of them.
constexpr std::uint64_t burst_per_millisecond = 256 * KiB;
// How far wait_for_destinations() lets a consumer get ahead. The copies of this many batches still
// fit in the processor's cache.
constexpr std::uint64_t most_batches_ahead = 6;
constexpr auto stall_time = 250ms;
constexpr auto shortage_remembered = 1min;
// Joining discards the batches' copies, so it starts only when there are more batches than this.
constexpr std::size_t few_batches = 256;
// Batches that wait for the streams are not joined, so their number needs a limit of its own.
constexpr std::uint64_t most_batches_for_streams = 16384;

std::uint64_t taken_size(const mapped_queue& queue) {
  std::uint64_t blocks = queue.geometry().spare_blocks();
  for (const layout::atomic64& word : queue.taken()) blocks += std::popcount(word.load(relaxed));
  return blocks * queue.geometry().block_size;
}

}  // namespace

void backlog::consumer::pass() {
  moved_at_.store(clock::time_point::max(), std::memory_order_relaxed);
  const platform::mutex_lock lock(owner_.mutex_);
  const batch_index before = std::exchange(position_, std::max(position_, after_current_));
  // If batches must leave the queue before the streams have read them, do that now, while the
  // caller's copy of the batch still exists for the streams to share.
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
  // Small batches cost little to copy again, and a wait for each would add up.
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

backlog::consumer_ptr backlog::add_consumer(output_kind kind) {
  const platform::mutex_lock lock(mutex_);
  consumer_ptr added = consumers_.emplace_back(std::make_shared<consumer>(*this, kind, first_));
  if (kind == output_kind::streams) streams_ = added.get();
  return added;
}

backlog::batch_index backlog::stop_at_end(const std::vector<consumer*>& leaving) {
  const platform::mutex_lock lock(mutex_);
  for (consumer* each : leaving) each->last_ = end_;
  changed_.notify_all();
  return last_stop_ = end_;
}

void backlog::remove_consumer(consumer& leaving) {
  leaving.stop();
  platform::mutex_lock lock(mutex_);
  changed_.wait(lock, [&] { return !leaving.copying_; });
  if (&leaving == streams_) streams_ = nullptr;
  std::erase_if(consumers_, [&](const consumer_ptr& each) { return each.get() == &leaving; });
  finish_passed();
}

record_batch_ptr backlog::new_copy(const queued_batch& wanted, format_threshold threshold,
                                   expander& expand) {
  auto copy = std::make_shared<record_batch>(
      record_batch{wanted.queue->identity(), wanted.records.first_seq, wanted.records.next_seq});
  copy_lazily(*wanted.queue, wanted.records, threshold, wanted.rules.get(), expand, *copy);
  return copy;
}

record_batch_ptr backlog::copy_of(queued_batch& wanted, format_threshold own,
                                  format_threshold lowest, expander& expand) {
  const platform::mutex_lock lock(wanted.copy_mutex);
  if (record_batch_ptr existing = wanted.copy.lock()) {
    return own < wanted.threshold ? format_all(std::move(existing), expand) : existing;
  }
  record_batch_ptr copy = new_copy(wanted, lowest, expand);
  wanted.threshold = lowest;
  wanted.copy = copy;
  return copy;
}

format_threshold backlog::lowest_threshold() const {
  return (*std::ranges::min_element(consumers_, {}, &consumer::threshold_))->threshold_;
}

void backlog::drop_copy(queued_batch& passed) {
  if (passed.kept) kept_size_ -= passed.kept->memory();
  passed.kept.reset();
}

void backlog::trim_copies(batch_index before, std::uint64_t to_size) {
  for (auto each = items_.lower_bound(first_kept_); kept_size_ > to_size && each->first < before;
       ++each) {
    drop_copy(each->second);
    first_kept_ = each->first + each->second.records.parts;
  }
}

// Joins each batch that starts in [from, to) to the one before, unless a consumer is at either.
void backlog::join_between(batch_index from, batch_index to) {
  if (items_.size() <= few_batches) return;
  for (auto later = items_.lower_bound(std::max({from, first_ + 1, last_stop_ + 1}));
       later != items_.end() && later->first < to;) {
    const auto earlier = std::prev(later);
    const auto is_clear = [&](const consumer_ptr& each) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
      // Joining discards the copies. The streams need those if the batches have to leave the queue
      // before the streams have read them (see revoke()).
      return each->position_ > later->first ||
             (each.get() != streams_ &&
              std::max(each->position_, each->after_current_) < earlier->first);
    };
    queued_batch& into = earlier->second;
    queued_batch& more = later->second;
    if (into.queue != more.queue || into.rules != more.rules ||
        !std::ranges::all_of(consumers_, is_clear) || !join(into.records, more.records)) {
      ++later;
      continue;
    }
    into.copy.reset();
    drop_copy(into);
    drop_copy(more);
    later = items_.erase(later);
  }
}

void backlog::finish_passed() {
  const batch_index slowest =
      (*std::ranges::min_element(consumers_, {}, &consumer::position_))->position_;
  for (; first_ < slowest; items_.erase(items_.begin())) {
    queued_batch& passed = items_.begin()->second;
    first_ += passed.records.parts;
    drop_copy(passed);
    size_ -= passed.records.size;
    // The intake's thread frees the batch. If writers may be short of room, wake that thread at
    // once.
    const mapped_queue& queue = *passed.queue;
    if (size_ > queue.geometry().primary_blocks / 4 * std::uint64_t{queue.geometry().block_size}) {
      queue.wake_reader();
    } else {
      queue.wake_if_asleep(queue.header().ticket.load(std::memory_order_relaxed));
    }
    finished_.emplace_back(std::move(passed.queue), std::move(passed.records));
  }
  first_kept_ = std::max(first_kept_, first_);
}

void backlog::set_field_rules(field_rules rules) {
  const platform::mutex_lock lock(mutex_);
  rules_ = rules.empty() ? nullptr : std::make_shared<const field_rules>(std::move(rules));
}

void backlog::push(queue_ptr queue, batch records) {
  {
    const platform::mutex_lock lock(mutex_);
    size_ += records.size;
    pushed_until_[queue->identity()] = records.next_seq;
    queued_batch& added = items_[end_++];
    added.offset = std::exchange(pushed_size_, pushed_size_ + records.size);
    added.queue = std::move(queue);
    added.records = std::move(records);
    added.rules = rules_;
  }
  changed_.notify_all();
}

std::vector<batch> backlog::take_finished(const mapped_queue& queue) {
  std::vector<batch> taken;
  const platform::mutex_lock lock(mutex_);
  look_for_shortage(queue);
  revoke_if_needed();
  for (auto& [from, records] : finished_) {
    if (from.get() == &queue) taken.push_back(std::move(records));
  }
  std::erase_if(finished_, [&](const auto& finished) { return finished.first.get() == &queue; });
  return taken;
}

void backlog::move_stalled_files_on() {
  const platform::mutex_lock lock(mutex_);
  const auto stalled = [](const consumer& file) { return file.stalled_for() > stall_time; };
  for (const consumer_ptr& each : consumers_) {
    consumer& file = *each;
    if (file.kind_ == output_kind::streams || file.copying_ || !stalled(file)) continue;
    std::uint64_t lead = first_;
    for (const consumer_ptr& other : consumers_) {
      if (other->kind_ == file.kind_ && !stalled(*other)) lead = std::max(lead, other->position_);
    }
    // Skip only a quarter of the way to `lead`, since the output may recover and write the rest.
    for (const batch_index target = first_ + (lead - first_ + 3) / 4; file.position_ < target;) {
      const queued_batch& passed = items_.at(file.position_);
      if (file.position_ >= file.after_current_)
        file.skipped_ += passed.records.next_seq - passed.records.first_seq;
      file.position_ += passed.records.parts;
    }
  }
  finish_passed();
}

// The rules for the streams -----------------------------------------------------------------------

backlog::batch_index backlog::slowest_destination() const {
  batch_index slowest = end_;
  for (const consumer_ptr& each : consumers_) {
    if (each.get() != streams_) slowest = std::min(slowest, each->position_);
  }
  return slowest;
}

// The size of the batches that stay in the queue only because the streams have not read them.
std::uint64_t backlog::held_by_streams() const {
  const auto offset_of = [&](batch_index at) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const auto found = items_.lower_bound(at);
    return found == items_.end() ? pushed_size_ : found->second.offset;
  };
  const batch_index others = slowest_destination();
  return streams_->position_ < others ? offset_of(others) - offset_of(streams_->position_) : 0;
}

// A writer in another container may have a lower memory limit than this process knows of. So when a
// writer runs short of room, the size then in use is taken as the queue's limit for a while.
void backlog::look_for_shortage(const mapped_queue& queue) {
  const std::uint64_t shortages =
      queue.header().shortages.load(relaxed) + queue.header().waits.load(relaxed);
  std::uint64_t& seen = shortages_seen_.try_emplace(queue.identity(), shortages).first->second;
  if (std::exchange(seen, shortages) == shortages) return;
  room_at_shortage_ = taken_size(queue);
  shortage_remembered_until_ = clock::now() + shortage_remembered;
}

// How many bytes may stay in the queue for the streams alone: as many as are free. Whole blocks are
// counted, since some records leave half of a block empty.
std::uint64_t backlog::streams_allowance() const {
  if (items_.empty()) return 0;
  const mapped_queue& queue = *items_.rbegin()->second.queue;
  std::uint64_t room = std::min(memory_quota_, queue.geometry().limit());
  if (clock::now() < shortage_remembered_until_) room = std::min(room, room_at_shortage_);
  return room - std::min(room, taken_size(queue));
}

bool backlog::streams_may_wait() const {
  const platform::mutex_lock lock(mutex_);
  // Batches that leave the queue early wait for the streams as copies. A copy may need twice the
  // size of its records, so only half of most_kept is sure to fit.
  const std::uint64_t without_gap = std::max(streams_allowance(), most_kept / 2);
  return gaps_.empty() && held_by_streams() + revoked_size_ < without_gap / 4 * 3 &&
         slowest_destination() + revoked_.size() <
             streams_->position_ + most_batches_for_streams / 2;
}

void backlog::revoke_if_needed() {
  // A batch cannot be freed while it is being copied. That is brief, however slow subscribers are.
  if (streams_ == nullptr || streams_->copying_) return;
  batch_index& at = streams_->position_;
  const batch_index others = slowest_destination();
  if (at >= others ||
      (others - at <= most_batches_for_streams && held_by_streams() <= streams_allowance())) {
    return;
  }
  while (at < others) {
    queued_batch& held = items_.at(at);
    if (at >= streams_->after_current_) revoke(held);
    at += held.records.parts;
  }
  finish_passed();
}

// Prepares for a batch to leave the queue before the streams have read it: keeps its copy for them,
// or else records a gap. No copy_mutex is needed, since all other consumers have finished with it.
void backlog::revoke(queued_batch& held) {
  const auto drop_oldest = [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const delivery& oldest = revoked_.front();
    add_to_gap(oldest, oldest.records->bytes.size() + oldest.records->unformatted.size());
    revoked_size_ -= oldest.records->memory();
    revoked_.pop_front();
  };
  const batch& records = held.records;
  if (record_batch_ptr copy = held.copy.lock()) {
    // The limit is checked before adding, so that the newest copy is kept whatever its size.
    while (revoked_size_ > most_kept || revoked_.size() >= most_batches_for_streams) drop_oldest();
    revoked_size_ += copy->memory();
    revoked_.push_back({held.queue, std::move(copy), records.completes});
    return;
  }
  while (!revoked_.empty()) drop_oldest();
  const auto numbers = std::make_shared<record_batch>(
      record_batch{held.queue->identity(), records.first_seq, records.next_seq});
  add_to_gap({held.queue, numbers, records.completes}, records.size);
}

void backlog::add_to_gap(const delivery& missed, std::uint64_t size) {
  auto gap = std::ranges::find(gaps_, missed.queue, &delivery::queue);
  if (gap == gaps_.end()) gap = gaps_.insert(gap, missed);
  gap->records = std::make_shared<record_batch>(
      record_batch{missed.queue->identity(), gap->records->first_seq, missed.records->next_seq});
  gap->revoked_bytes += size;
  if (missed.completes) gap->completes = missed.completes;
}

backlog::delivery backlog::take_revoked() {
  if (gaps_.empty()) revoked_size_ -= revoked_.front().records->memory();
  std::deque<delivery>& from = gaps_.empty() ? revoked_ : gaps_;
  delivery next = std::move(from.front());
  from.pop_front();
  return next;
}

}  // namespace logchute
