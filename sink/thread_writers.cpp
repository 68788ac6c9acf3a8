// Implements the pool of per-thread writers. Each writer may keep one block of the queue for itself
// between log calls.
#include "sink/thread_writers.h"

#include <algorithm>
#include <numeric>

#include "shared/platform/threads.h"
#include "shared/util/errno_keeper.h"

namespace logchute::detail {
namespace {

constinit std::atomic<pooled_writer*> pool = nullptr;  // the list only grows

constinit bool counters_agree = false;

struct thread_record {
  pooled_writer* writers;  // the thread's writers, linked by next_of_thread
  std::uint64_t user;      // the thread's number from new_user(), or 0
  bool ending;             // whether thread_is_ending() has run
};
constinit thread_local thread_record own_record{};

// Disconnects the writer from its queue, and releases the writer's block unless the queue has been
// closed.
void detach(pooled_writer& writer) {
  if (const auto connection = writer.connection.lock()) {
    writer.report_calls(*writer.file->out);
    appender::release(writer.block);
  }
  writer.block.forget();
  writer.cached_process = 0;
  writer.calls = {};
  writer.reported_calls = {};
  writer.calls_before_report = 1;
  writer.connection.reset();
  writer.file = nullptr;
}

void return_to_pool(pooled_writer& writer) {
  writer.user.store(0, relaxed);
  detach(writer);
  writer.taken.store(false, std::memory_order_release);
}

// A forked child must forget the writers' blocks and call counts, which belong to its parent.
void forget_blocks_in_child() {
  for (pooled_writer* each = pool.load(); each != nullptr; each = each->next_in_pool) {
    each->block.forget();
    each->calls = {};
    each->reported_calls = {};
  }
}

pooled_writer& take_from_pool() {
  for (pooled_writer* each = pool.load(); each != nullptr; each = each->next_in_pool) {
    if (!each->taken.load(relaxed) && !each->taken.exchange(true)) return *each;
  }
  auto* made = new pooled_writer;
  platform::hide_from_thread_sanitizer(made, sizeof *made);
  made->next_in_pool = pool.load();
  while (!pool.compare_exchange_weak(made->next_in_pool, made)) {
  }
  return *made;
}

// Returns a number that identifies a thread as the owner of a writer (thread_writer::user). No
// other thread gets the same number, even from another copy of this library.
std::uint64_t new_user() {
  static constinit std::atomic<std::uint64_t> count = 0;
  return (std::uint64_t{reinterpret_cast<std::uintptr_t>(&count)} << 24) + ++count;
}

}  // namespace

void prepare_thread_writers() {
  static constinit bool done = false;
  const platform::fork_guard guard;
  if (std::exchange(done, true)) return;
  counters_agree = platform::counters_agree();
  platform::on_fork(nullptr, nullptr, forget_blocks_in_child);
}

// Adds this thread's counts of log calls to the process's totals in the queue's file, for `logchute
// stat`. All threads share those totals, so a thread that has made many calls updates them less
// often.
void pooled_writer::report_calls(appender& to) {
  std::uint64_t formatted = 0;
  for (std::size_t reason = 0; reason < format_reasons; ++reason) {
    reported_calls[reason] += calls[reason];
    if (reason != 0) formatted += calls[reason];
  }
  if (layout::writer_slot* slot = to.member().slot()) {
    if (calls[0] != 0) slot->deferred_calls.fetch_add(calls[0], relaxed);
    if (formatted != 0) {
      slot->formatted_calls.fetch_add(formatted, relaxed);
      const auto usual = std::max_element(reported_calls.begin() + 1, reported_calls.end());
      slot->format_reason.store(static_cast<std::uint8_t>(usual - reported_calls.begin()), relaxed);
    }
  }
  calls = {};
  const std::uint64_t total =
      std::accumulate(reported_calls.begin(), reported_calls.end(), std::uint64_t{0});
  calls_before_report =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(total / 32 + 1, 1 << 24));
}

borrowed_writer::borrowed_writer(thread_state& caller,
                                 const std::shared_ptr<queue_connection>& connection,
                                 queue_connection::attachment& file, const quick_clock<>& clock) {
  thread_record& self = own_record;
  // Compare the weak pointers, not addresses, because a new connection may have the same address as
  // a closed connection.
  const auto is_for_connection = [&](const pooled_writer& each) {
    return !each.connection.owner_before(connection) && !connection.owner_before(each.connection);
  };
  pooled_writer* found = self.writers;
  while (found != nullptr && !is_for_connection(*found)) found = found->next_of_thread;
  for (pooled_writer* each = self.writers; found == nullptr && each != nullptr;
       each = each->next_of_thread) {
    if (each->connection.expired()) found = each;
  }

  if (found != nullptr && found->user.load(relaxed) == self.user) {
    writer_ = found;
    user_ = self.user;
  } else {
    const errno_keeper keeper;
    writer_ = &take_from_pool();
    if (found == nullptr && !self.ending && platform::call_at_thread_end(writer_)) {
      if (self.user == 0) self.user = new_user();
      writer_->next_of_thread = std::exchange(self.writers, writer_);
      user_ = self.user;
    }
  }
  writer_->user.store(0, relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);

  if (writer_->file != &file || !is_for_connection(*writer_)) {
    detach(*writer_);
    writer_->connection = connection;
    writer_->file = &file;
    writer_->clock = clock;
    writer_->block.set_counts_per_millisecond(counters_agree ? clock.ticks_per_millisecond() : 0);
  }
  if (user_ != 0) {
    caller.writer = writer_;
    caller.user = user_;
  }
}

borrowed_writer::~borrowed_writer() {
  if (user_ == 0) {
    return_to_pool(*writer_);
    return;
  }
  std::atomic_signal_fence(std::memory_order_seq_cst);
  writer_->user.store(user_, relaxed);
}

}  // namespace logchute::detail

void logchute::platform::thread_is_ending(void* value) noexcept {
  // Some systems have destroyed the thread-local variables by now, so `value` holds the list of
  // writers.
  for (auto* next = static_cast<detail::pooled_writer*>(value); next != nullptr;) {
    detail::return_to_pool(*std::exchange(next, next->next_of_thread));
  }
  detail::own_record = {.ending = true};
}
