// Lends each thread a thread_writer for each queue that it logs to.
//
// Writers are never freed, since any shared library may point to one from its thread_state. A
// writer may keep a block of the queue for itself between log calls. When a thread ends, those
// blocks are released, and later threads reuse its writers. So the number of writers follows the
// peak number of logging threads. A writer takes 24 KiB, or up to 530 KiB for a thread that logs
// from thousands of places.
#pragma once

#include <array>
#include <memory>

#include "logchute/detail/thread_writer.h"
#include "shared/queue/queue_connection.h"

namespace logchute::detail {

// Sets up the pool of thread writers. Call it before the first borrowed_writer, and outside any log
// call.
void prepare_thread_writers();

// A thread_writer, plus the state that only the slow path needs.
struct pooled_writer : thread_writer {
  // Adds this writer's counts of log calls to the process's totals, which `logchute stat` shows.
  void report_calls(appender& to);

  // Identifies the process whose details are stored in the writer's cache of log calls. The high
  // half is the pid, and the low half is the process's id in the queue. The value is 0 if the cache
  // must be cleared.
  std::uint64_t cached_process = 0;
  // The counts that report_calls() has reported so far, indexed by format_reason.
  std::array<std::uint64_t, format_reasons> reported_calls{};
  std::weak_ptr<queue_connection> connection;
  queue_connection::attachment* file = nullptr;  // valid while the connection lives

  std::atomic<bool> taken = true;  // whether a thread has taken this writer from the pool
  pooled_writer* next_of_thread = nullptr;
  pooled_writer* next_in_pool = nullptr;
};

// Borrows this thread's writer for one log call. A call that is made inside another log call, or
// after the thread has begun to end, gets a temporary writer. That writer releases its block of the
// queue when the call ends.
class borrowed_writer {
 public:
  borrowed_writer(thread_state& caller, const std::shared_ptr<queue_connection>& connection,
                  queue_connection::attachment& file, const quick_clock<>& clock);
  borrowed_writer(const borrowed_writer&) = delete;
  borrowed_writer& operator=(const borrowed_writer&) = delete;
  ~borrowed_writer();

  pooled_writer& operator*() const { return *writer_; }
  pooled_writer* operator->() const { return writer_; }

 private:
  pooled_writer* writer_;
  std::uint64_t user_ = 0;  // identifies the owning thread; 0 for a temporary writer
};

}  // namespace logchute::detail
