#include "collector/stream/subscriber.h"

#include <algorithm>

namespace logchute {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

constexpr nanoseconds first_patience = 40ms;  // enough for a reader to be scheduled
constexpr nanoseconds most_patience = 2s;
constexpr nanoseconds patience_per_byte = 60ns;  // a reader breaks even at 16 MiB/s
// A record that is over the budget leaves no room for the next, before it has earned anything.
constexpr nanoseconds patience_per_giant = 100ms;

}  // namespace

subscriber::subscriber(const subscription& request, std::string peer, const stream_options& options,
                       interest wanted, const cursor& start)
    : options_(options),
      wanted_(std::move(wanted)),
      peer_(std::move(peer)),
      follows_(request.follow),
      outbox_(options, request.ordered, start),
      patience_(first_patience) {}

void subscriber::offer(std::span<const run> runs, const position& end, instant now,
                       const std::function<bool()>& may_wait) {
  std::unique_lock lock(mutex_);
  while (!last_frame_ && patience_ > 0ns && !outbox_.has_room_for(runs) && may_wait()) {
    room_made_.wait_until(lock, now + std::min<nanoseconds>(patience_, 20ms));
    const instant before = std::exchange(now, std::chrono::steady_clock::now());
    patience_ = std::max(patience_ - (now - before), 0ns);
  }
  if (last_frame_) return;
  if (!runs.empty() && runs[0].charge > options_.budget && outbox_.empty()) {
    patience_ = std::max(patience_, patience_per_giant);
  }
  outbox_.push(runs, end, now);
  if (!outbox_.empty()) wake();
}

void subscriber::finish(frame_kind last) {
  const std::lock_guard lock(mutex_);
  if (!last_frame_) last_frame_ = last;
  wake();
}

void subscriber::on_wake(std::function<void()> wake) {
  const std::lock_guard lock(mutex_);
  wake_ = std::move(wake);
}

subscriber::state subscriber::take(std::size_t room, instant now, batch& out) {
  const std::lock_guard lock(mutex_);
  outbox_.take(room, now, out);
  patience_ = std::min<nanoseconds>(patience_ + patience_per_byte * out.bytes, most_patience);
  room_made_.notify_one();

  if (outbox_.empty() && last_frame_) {
    outbox_.mark(*last_frame_, out);
    return state::finished;
  }
  if (now >= heartbeat_due_) {
    outbox_.mark(frame_kind::heartbeat, out);
    heartbeat_due_ = now + options_.heartbeat;
  }
  asleep_ = outbox_.empty();
  return asleep_ ? state::idle : state::busy;
}

void subscriber::leave() {
  const std::lock_guard lock(mutex_);
  last_frame_ = frame_kind::end;
  wake_ = nullptr;
  room_made_.notify_one();
}

void subscriber::wake() {
  if (std::exchange(asleep_, false) && wake_) wake_();
}

}  // namespace logchute
