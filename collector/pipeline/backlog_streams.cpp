// Ensures that the streams (live subscribers) never make a writer wait. If the streams are too far
// behind, their unread batches leave the queue early, and they get copies or a gap instead.
#include <algorithm>
#include <bit>

#include "collector/pipeline/backlog.h"

namespace logchute {
namespace {

using namespace std::chrono_literals;

constexpr auto shortage_remembered = 1min;
// Batches that wait for the streams are not merged, so their number needs a limit of its own.
constexpr std::uint64_t most_batches_for_streams = 16384;

std::uint64_t taken_size(const mapped_queue& queue) {
  std::uint64_t blocks = queue.geometry().spare_blocks();
  for (const layout::atomic64& word : queue.taken()) blocks += std::popcount(word.load(relaxed));
  return blocks * queue.geometry().block_size;
}

}  // namespace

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
  const auto numbers = new_batch(held.queue->identity(), records.first_seq, records.next_seq);
  add_to_gap({held.queue, numbers, records.completes}, records.size);
}

void backlog::add_to_gap(const delivery& missed, std::uint64_t size) {
  auto gap = std::ranges::find(gaps_, missed.queue, &delivery::queue);
  if (gap == gaps_.end()) gap = gaps_.insert(gap, missed);
  gap->records =
      new_batch(missed.queue->identity(), gap->records->first_seq, missed.records->next_seq);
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
