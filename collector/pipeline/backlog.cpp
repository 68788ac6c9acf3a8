#include "collector/pipeline/backlog.h"

#include <algorithm>

#include "collector/pipeline/batch_join.h"

namespace logchute {
namespace {

using namespace std::chrono_literals;

constexpr auto stall_time = 250ms;
// Joining batches discards their cached copies, so it starts only above this number of batches.
constexpr std::size_t few_batches = 256;

}  // namespace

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
  auto copy =
      new_batch(wanted.queue->identity(), wanted.records.first_seq, wanted.records.next_seq);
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
      // Joining discards the copies. The subscribers' consumer (streams_) needs them if the batches
      // must leave the queue before it has read them (see revoke()).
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
    // The thread that reads the queue frees the batch. Wake it at once if writers may lack room.
    const mapped_queue& queue = *passed.queue;
    const std::uint64_t left = pushed_size_ - (passed.offset + passed.records.size);
    if (left > queue.geometry().primary_blocks / 4 * std::uint64_t{queue.geometry().block_size}) {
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

}  // namespace logchute
