// What a write does when the queue is short of space.
#include <thread>

#include "shared/queue/appender.h"

namespace logchute {
namespace {

using namespace std::chrono_literals;

// How long a write waits for the reader to free a block before it allocates storage for a new
// block.
constexpr auto brief_wait = 1000us;
// If the reader has freed nothing for this long, a write allocates a new block without waiting.
constexpr auto stall_time = 50ms;
constexpr auto reader_probe_interval = 100ms;

}  // namespace

// Threads may race here. At worst, a write makes a brief wait that it did not need, or skips one.
bool appender::reader_is_moving(clock::time_point now) {
  const std::uint64_t released = header_.released.load(relaxed);
  if (released_seen_.exchange(released, relaxed) != released) released_seen_at_.store(now, relaxed);
  return header_.reader_pid.load(relaxed) != 0 &&
         now - released_seen_at_.load(relaxed) < stall_time;
}

bool appender::persist(const wait_policy& policy, std::uint32_t blocks, bool urgent,
                       const space_attempt& attempt) {
  booking booked(queue_);
  const auto try_to = [&](reach how_far) { return attempt(how_far, booked.booked_by_others()); };
  const auto note_shortage = [&] {
    if (policy.counts_refusal) header_.shortages.fetch_add(1, relaxed);
    return false;
  };
  const auto throw_if_left = [&] {
    if (policy.has_left && policy.has_left(queue_)) throw queue_moved();
  };
  if (try_to(reach::backed)) return true;

  // Allocating storage for another block is slow, so first wait briefly for the reader to free a
  // block.
  const auto start = clock::now();
  if (policy.when_full != when_full::drop && blocks <= queue_.geometry().primary_blocks / 2 &&
      reader_is_moving(start)) {
    queue_.wake_reader();
    while (clock::now() - start < brief_wait) {
      std::this_thread::sleep_for(brief_wait / 4);
      if (try_to(reach::backed)) return true;
    }
  }

  for (auto next_probe = start;;) {
    if (try_to(reach::reserve) || (urgent && try_to(reach::spare))) return true;
    if (policy.when_full == when_full::drop) return note_shortage();
    const auto now = clock::now();
    const bool probe = now >= next_probe;
    if (probe) next_probe = now + reader_probe_interval;
    if (policy.when_full == when_full::wait) {
      const std::uint64_t progress = header_.released.load(relaxed);
      if (progress == gave_up_at_.load(relaxed) &&
          policy.max_wait <= gave_up_after_.load(relaxed)) {
        return note_shortage();
      }
      if (now - start >= policy.max_wait / 10) note_shortage();
      if (now - start >= policy.max_wait ||
          (probe &&
           (header_.reader_pid.load(relaxed) == 0 ||
            queue_.watcher() == platform::robust_lock::state::abandoned || !queue_.has_reader()))) {
        throw_if_left();
        gave_up_after_.store(policy.max_wait, relaxed);
        gave_up_at_.store(progress, relaxed);
        return false;
      }
    }
    if (blocks > 1) booked.request(blocks);
    header_.waits.fetch_add(1, relaxed);
    queue_.wake_reader();
    std::this_thread::sleep_for(std::clamp<clock::duration>((now - start) / 8, 100us, 20ms));
    if (probe || queue_.marked_deleted()) throw_if_left();
  }
}

}  // namespace logchute
