// Runs the application's formatter for many threads. A spdlog formatter may assume that only one
// thread calls it at a time, so each formatter here has a lock. A stateless formatter is cloned, so
// that threads need not wait for each other.
#pragma once

#include <spdlog/formatter.h>

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "logchute/detail/log_writer.h"

namespace logchute::detail {

class formatters {
 public:
  formatters() = default;
  formatters(const formatters&) = delete;
  formatters& operator=(const formatters&) = delete;
  ~formatters() { delete pool_.load(); }

  void set(std::unique_ptr<spdlog::formatter> formatter, bool stateless) {
    auto& all = current().all;
    const std::lock_guard<std::mutex> first(all[0].mutex);
    for (std::size_t i = 1; i < all.size(); ++i) {
      const std::lock_guard<std::mutex> lock(all[i].mutex);
      all[i].formatter = stateless ? formatter->clone() : nullptr;
    }
    all[0].formatter = std::move(formatter);
  }

  // Formats the message, and calls use(formatted_line). Returns false instead if this thread is
  // already inside this function, which happens if a formatter itself makes a log call.
  template <class Use>
  bool format(const spdlog::details::log_msg& message, Use use) {
    for (const entered* outer = innermost; outer != nullptr; outer = outer->outer) {
      if (outer->into == this) return false;
    }
    const entered inside(this);
    slot& mine = lock_slot();
    const std::lock_guard<std::mutex> lock(mine.mutex, std::adopt_lock);
    message.color_range_start = message.color_range_end = 0;  // another sink may have set them
    mine.line->clear();
    mine.formatter->format(message, *mine.line);
    use(formatted_line{{mine.line->data(), mine.line->size()},
                       message.color_range_start,
                       message.color_range_end});
    if (mine.line->capacity() > 64 * 1024) mine.line.emplace();
    return true;
  }

 private:
  struct alignas(64) slot {
    std::mutex mutex;
    std::unique_ptr<spdlog::formatter> formatter;  // never null in the first slot
    std::optional<spdlog::memory_buf_t> line{std::in_place};
  };
  struct pool {
    std::uint32_t forks = log_writer::fork_count();
    // In a forked child, the parent's pool. It is never freed, because its locks may be held by
    // threads that do not exist in the child.
    pool* parents = nullptr;
    std::array<slot, 8> all;  // not `slots`, which is a macro in Qt
  };
  struct entered {
    explicit entered(const formatters* target) : into(target), outer(innermost) {
      innermost = this;
    }
    entered(const entered&) = delete;
    entered& operator=(const entered&) = delete;
    ~entered() { innermost = outer; }
    const formatters* into;
    const entered* outer;
  };

  slot& lock_slot() {
    auto& all = current().all;
    for (std::size_t tried = 0; tried < all.size(); ++tried, ++preferred) {
      slot& candidate = all[preferred % all.size()];
      if (!candidate.mutex.try_lock()) continue;
      if (candidate.formatter) return candidate;
      candidate.mutex.unlock();
      preferred = 0;
      break;
    }
    all[0].mutex.lock();
    return all[0];
  }

  // Returns this process's pool. A forked child makes a new pool, with clones of the formatters.
  pool& current() {
    pool* seen = pool_.load(std::memory_order_acquire);
    if (seen->forks == log_writer::fork_count()) return *seen;
    auto fresh = std::make_unique<pool>();
    fresh->parents = seen;
    for (std::size_t i = 0; i < seen->all.size(); ++i) {
      if (const auto& old = seen->all[i].formatter) fresh->all[i].formatter = old->clone();
    }
    return pool_.compare_exchange_strong(seen, fresh.get()) ? *fresh.release() : *seen;
  }

  static inline thread_local const entered* innermost = nullptr;
  static inline thread_local std::size_t preferred = 0;
  std::atomic<pool*> pool_{new pool};
};

}  // namespace logchute::detail
