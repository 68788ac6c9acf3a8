// Reads a journal's next chunks (groups of records) on other threads, and returns them in order.
#pragma once

#include <functional>
#include <memory>

#include "collector/journal/journal_reader.h"

namespace logchute {

// Whether helper threads are used, if there are cores for them. All readers in a process share a
// few such threads, and a reader that finds none free works alone.
enum class reading_threads : std::uint8_t {
  none,
  in_background,  // with the lowest priority, as in a collector
  normal,
};

// Only one thread at a time may use a read_ahead, and that thread runs some of the jobs itself. It
// never waits long for a helper thread, which may have a low priority. It runs the helper's job
// again instead.
class read_ahead {
 public:
  // A job must own all that it uses, since it may still run after the read_ahead is gone.
  using job = std::function<journal_run()>;

  explicit read_ahead(reading_threads threads);
  read_ahead(const read_ahead&) = delete;
  read_ahead& operator=(const read_ahead&) = delete;
  ~read_ahead();

  // Whether it is worth adding another job before the next take().
  [[nodiscard]] bool wants_more() const;
  [[nodiscard]] bool empty() const { return added_ == taken_; }
  void add(job work);
  // Returns the result of the oldest job. If that job throws, the next take() runs it again.
  journal_run take();

 private:
  class job_queue;

  std::shared_ptr<job_queue> queue_;
  reading_threads threads_;
  std::uint64_t added_ = 0;
  std::uint64_t taken_ = 0;
};

}  // namespace logchute
