// Publishes record batches from the backlog to the streams (live subscribers), on its own thread.
#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <thread>

#include "collector/pipeline/backlog.h"
#include "collector/platform/mutex.h"
#include "collector/server/stream_service.h"

namespace logchute {

class stream_feed {
 public:
  ~stream_feed() { stop(); }

  void start(backlog::consumer_ptr consumer, stream_service& streams);
  void stop();

  // Returns a function that tells whether every record logged before barrier() has been published.
  [[nodiscard]] std::function<bool()> barrier(const mapped_queue& queue);
  // Waits until every record logged before this call has been published, or for the timeout.
  void catch_up(const mapped_queue& queue, std::chrono::nanoseconds timeout);

  // Describes a problem with the streams, or is empty. Any thread may call this after start().
  [[nodiscard]] std::string problem() const;

  // The totals published so far, which cover everything that the collector has read.
  [[nodiscard]] std::uint64_t records() const { return records_.load(); }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_.load(); }

 private:
  std::uint64_t await(const mapped_queue& queue);
  bool is_awaited();

  std::atomic<std::uint64_t> records_ = 0;
  std::atomic<std::uint64_t> bytes_ = 0;
  platform::mutex mutex_;
  std::condition_variable progressed_;
  // How far each queue has been published, by queue identity. The value is a ticket: a number from
  // the counter that orders the queue's records (see batch::completes).
  std::map<std::uint64_t, std::uint64_t> completed_ ABSL_GUARDED_BY(mutex_);
  // Set while somebody waits for the records before this value of the ticket counter.
  std::optional<std::uint64_t> awaited_ticket_ ABSL_GUARDED_BY(mutex_);
  backlog::consumer_ptr consumer_;
  std::thread thread_;
};

}  // namespace logchute
