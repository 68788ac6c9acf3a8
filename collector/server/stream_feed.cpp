#include "collector/server/stream_feed.h"

#include "collector/subscribe/hub.h"
#include "shared/queue/observer.h"

namespace logchute {

void stream_feed::start(backlog::consumer_ptr consumer, stream_service& streams) {
  consumer_ = std::move(consumer);
  thread_ = std::thread([this, &streams] {
    while (!consumer_->stopped()) {
      if (!is_awaited() && streams.records().subscribers()->empty()) {
        consumer_->wait_for_destinations();
      }
      std::optional<backlog::delivery> next = consumer_->next();
      if (!next) continue;
      const record_batch& records = *next->records;
      records_ += records.next_seq - records.first_seq;
      bytes_ += records.bytes.size() + records.unformatted.size() + next->revoked_bytes;
      if (next->revoked_bytes != 0) {
        streams.records().publish_gap(records);
      } else if (!records.empty()) {
        streams.records().publish(std::move(next->records));
      }
      if (!next->completes) continue;
      const platform::mutex_lock lock(mutex_);
      completed_[next->queue->identity()] = *next->completes;
      if (next->completes > awaited_ticket_) awaited_ticket_.reset();
      progressed_.notify_all();
    }
  });
}

void stream_feed::stop() {
  if (!thread_.joinable()) return;
  consumer_->stop();
  thread_.join();
}

std::string stream_feed::problem() const {
  constexpr std::chrono::seconds hung_after{5};  // longer than any wait for a subscriber
  return consumer_->stalled_for() > hung_after ? "the streams have hung, so subscribers get nothing"
                                               : "";
}

// The queue's ticket counter orders its records. Returns a ticket that is later than every record
// so far. The feed's thread does not pause until it has published up to that ticket.
std::uint64_t stream_feed::await(const mapped_queue& queue) {
  const platform::mutex_lock lock(mutex_);
  return awaited_ticket_.emplace(take_barrier_ticket(queue));
}

bool stream_feed::is_awaited() {
  const platform::mutex_lock lock(mutex_);
  return awaited_ticket_.has_value();
}

std::function<bool()> stream_feed::barrier(const mapped_queue& queue) {
  return [this, identity = queue.identity(), ticket = await(queue)] {
    const platform::mutex_lock lock(mutex_);
    return completed_[identity] > ticket;
  };
}

void stream_feed::catch_up(const mapped_queue& queue, std::chrono::nanoseconds timeout) {
  const std::uint64_t ticket = await(queue);
  platform::mutex_lock lock(mutex_);
  progressed_.wait_for(lock, timeout, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return completed_[queue.identity()] > ticket;
  });
}

}  // namespace logchute
