// Reads a journal's next chunks on other threads, and gives the results in order.
#pragma once

#include <functional>
#include <memory>

#include "collector/journal/journal_reader.h"

namespace logchute {

// Whether other threads help, if the machine has cores for them. All readers in a process share a
// few such threads, and a reader that finds none free works alone.
enum class reading_threads : std::uint8_t {
  none,
  in_background,  // with the lowest priority, as in a collector
  normal,
};

// For one thread at a time, which does a share of the jobs itself. That thread never waits long for
// another: a helper may be held up by its low priority, and its job is then done again.
class read_ahead {
 public:
  // It must own all that it uses, since it may still run after the read_ahead is gone.
  using job = std::function<journal_run()>;

  explicit read_ahead(reading_threads threads);
  read_ahead(const read_ahead&) = delete;
  read_ahead& operator=(const read_ahead&) = delete;
  ~read_ahead();

  // Whether it is worth adding another job before the next take().
  [[nodiscard]] bool wants_more() const;
  [[nodiscard]] bool empty() const { return added_ == taken_; }
  void add(job work);
  // The result of the oldest job. If that throws, it stays the oldest.
  journal_run take();

 private:
  class job_queue;

  std::shared_ptr<job_queue> queue_;
  reading_threads threads_;
  std::uint64_t added_ = 0;
  std::uint64_t taken_ = 0;
};

}  // namespace logchute
