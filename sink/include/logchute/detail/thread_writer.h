// The fast path of a log call. Each thread keeps a cache of the log calls that it has made
// (call_cache.h). A repeated call only looks up its cache entry, and copies its time and its
// arguments into the queue.
//
// This code is in a header so that a log call can inline it. When the fast path cannot handle a
// call, log_writer writes the record and updates the cache.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "logchute/detail/argument_pack.h"
#include "logchute/detail/call_cache.h"
#include "logchute/detail/context_chain.h"
#include "logchute/detail/quick_clock.h"

namespace logchute::detail {

// One thread's state for one queue. It is never freed: when its thread ends, another thread reuses
// it (sink/thread_writers.h).
struct thread_writer {
  // The time and the thread id that spdlog has already put in a call's log_msg.
  struct given_origin {
    std::int64_t time_ns;
    std::size_t thread;
  };

  // Returns false, having done nothing, if the call needs the slow path. `origin` is a
  // given_origin, or nullptr for the current thread and time.
  template <class Origin, class... Simple>
  LOGCHUTE_ALWAYS_INLINE bool try_write(std::uint64_t settings, const context_chain& context,
                                        const call_site& site, std::string_view names,
                                        std::string_view logger, Origin origin, Simple... values) {
    constexpr bool is_given = std::is_same_v<Origin, given_origin>;
    std::size_t other_thread = 0;
    if constexpr (is_given) other_thread = origin.thread;
    known_call& known = cache.find(call_key(site, logger, other_thread));
    // `settings` is a number that identifies the sink and its pattern. So a match also proves that
    // the block belongs to this sink's queue, and is still mapped.
    if (LOGCHUTE_UNLIKELY(known.settings != settings ||
                          !known.is_for(site, types_of<Simple...>(), names) ||
                          known.logger_size != logger.size() || !same_bytes(known.logger, logger) ||
                          (is_given && known.thread != other_thread))) {
      return false;
    }
    // pack_of() measures the length of each C string. A `const char*` that the format prints as an
    // address need not point to a string, so measuring it would be unsafe. The cache hit above
    // shows that this call has no such argument.
    const auto args = pack_of(values...);
    std::size_t size = sizeof(std::uint64_t) + args.size();
    if (LOGCHUTE_UNLIKELY(!block.has_room(size) || --calls_before_report == 0)) return false;

    std::uint64_t count = 0;
    std::int64_t time_ns = 0;
    if constexpr (is_given) {
      if (LOGCHUTE_UNLIKELY(block.reads_tickets())) count = platform::read_counter_in_order();
      time_ns = origin.time_ns;
      clock.forget_anchor();
    } else {
      count = LOGCHUTE_UNLIKELY(block.reads_tickets()) ? platform::read_counter_in_order()
                                                       : platform::read_counter();
      time_ns = clock.at(count);
    }
    char* const body = block.next_body();
    args.put_at(body + sizeof(std::uint64_t));
    entry_label label = known.label;
    if (LOGCHUTE_UNLIKELY(context.innermost != nullptr)) {
      size = context.try_put(block, size);
      if (size == 0) return false;
      label |= has_fields;
    }
    const auto since = [time_ns](std::int64_t start_ns) {
      return static_cast<std::uint64_t>(time_ns) - static_cast<std::uint64_t>(start_ns);
    };
    if (LOGCHUTE_UNLIKELY(known.epoch != block.epoch() ||
                          since(known.second_start_ns) >= 1'000'000'000)) {
      size = known.try_put_definitions(block, time_ns, size);
      if (size == 0) return false;
    }
    store(body, known.head_at(block.used(), since(known.second_start_ns)));
    ++calls[is_given ? static_cast<std::size_t>(site.reason) : 0];
    block.commit(label, size, count);
    return true;
  }

  // Identifies the thread that uses this writer. It is 0 during a log call, so that a signal
  // handler that logs cannot use the writer and overwrite the unfinished record.
  std::atomic<std::uint64_t> user{0};
  kept_block block;  // the block of the queue that this thread keeps between log calls
  quick_clock<> clock;
  // Counts down the log calls until the slow path next reports `calls` for `logchute stat`.
  std::uint32_t calls_before_report = 1;
  // The numbers of log calls that have not been reported yet, indexed by format_reason.
  std::array<std::uint32_t, format_reasons> calls{};
  call_cache cache;
};

class formatted_call;

// The per-thread data that a log call needs. A shared library may have its own copy.
struct thread_state {
  thread_writer* writer;  // the writer that this thread used last, or null
  std::uint64_t user;     // the value of thread_writer::user while this thread owns that writer
  unsigned low_priority_depth;  // how many logchute::low_priority scopes the thread is in
  // The next two members describe the call that spdlog is about to give to the sink. `reason` says
  // why the application has formatted the call. `formatted` has its format and arguments, or is
  // null.
  format_reason reason;
  formatted_call* formatted;
  context_chain context;

  // Returns the cached call, if this thread has made it before with these argument types, or null.
  [[nodiscard]] LOGCHUTE_ALWAYS_INLINE const known_call* find_call(
      std::uint64_t settings, const call_site& site, std::string_view logger,
      const typed_format& format) const {
    if (writer == nullptr || writer->user.load(std::memory_order_relaxed) != user) return nullptr;
    const known_call& known = writer->cache.find(call_key(site, logger, 0));
    return known.settings == with_depth(settings, low_priority_depth) &&
                   known.is_for(site, format.types, format.names)
               ? &known
               : nullptr;
  }

  // Calls thread_writer::try_write() on this thread's writer, if it has one that is not in use.
  template <class... Call>
  LOGCHUTE_ALWAYS_INLINE bool try_write(std::uint64_t settings, const Call&... call) const {
    thread_writer* const own = writer;
    const std::uint64_t self = user;
    if (LOGCHUTE_UNLIKELY(own == nullptr || own->user.load(std::memory_order_relaxed) != self)) {
      return false;
    }
    own->user.store(0, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    const bool written = own->try_write(with_depth(settings, low_priority_depth), context, call...);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    own->user.store(self, std::memory_order_relaxed);
    return written;
  }
};

inline thread_local thread_state this_thread{};

}  // namespace logchute::detail
