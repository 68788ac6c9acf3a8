// Carries parcels from the backlog to the streams, on a thread of its own.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "collector/routing/backlog.h"
#include "collector/stream/stream_service.h"

namespace logchute {

class stream_feed {
 public:
  // The thread ends when the backlog is closed.
  void start(backlog::cursor& cursor, stream_service& streams);
  void join() { thread_ = {}; }

  // Returns once all that was logged before the call has been published, or after the timeout.
  void catch_up(const mapped_queue& queue, std::chrono::nanoseconds timeout);

 private:
  std::mutex mutex_;
  std::condition_variable progressed_;
  std::map<std::uint64_t, std::uint64_t>
      completed_;  // the last batch::completes, by queue identity
  std::jthread thread_;
};

}  // namespace logchute
