#include "collector/routing/stream_feed.h"

#include "shared/queue/observer.h"

namespace logchute {

void stream_feed::start(backlog::cursor& cursor, stream_service& streams) {
  thread_ = std::jthread([this, &cursor, &streams] {
    while (std::optional<backlog::delivery> next = cursor.next()) {
      if (!next->records->bytes.empty()) streams.publish(std::move(next->records));
      if (!next->completes) continue;
      const std::lock_guard lock(mutex_);
      completed_[next->queue->identity()] = *next->completes;
      progressed_.notify_all();
    }
  });
}

void stream_feed::catch_up(const mapped_queue& queue, std::chrono::nanoseconds timeout) {
  const std::uint64_t ticket = mark_moment(queue);
  std::unique_lock lock(mutex_);
  progressed_.wait_for(lock, timeout, [&] { return completed_[queue.identity()] > ticket; });
}

}  // namespace logchute
