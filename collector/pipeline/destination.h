// The interface of an output that must get each record exactly once, in order: a file or the
// journal. An output_worker gives it the records, and tries again when a write fails.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "collector/records/record_batch.h"
#include "shared/queue/mapped_queue.h"
#include "shared/record/log_format.h"

namespace logchute {

// open(), write() and poll() are never called at the same time, and throw logchute::error when they
// fail. attach() and detach() may be called from another thread at any time, even before open(). A
// constructor must not touch any file.
class destination {
 public:
  using clock = std::chrono::steady_clock;

  destination() = default;
  destination(const destination&) = delete;
  destination& operator=(const destination&) = delete;
  virtual ~destination() = default;

  // Throws if it is already clear that write() would fail. After platform::no_listener, writing may
  // work later. open() may create an empty file or folder, but changes nothing that is stored.
  virtual void open() = 0;

  // Called before the queue's first batch. `first_seq` is where to start if the destination does
  // not know that queue. Returns the first sequence number that the destination has not begun to
  // write.
  virtual std::uint64_t attach(const mapped_queue& queue, std::uint64_t first_seq) = 0;
  // Called when the queue is no longer collected. A later write() of its records does nothing.
  virtual void detach(const mapped_queue& queue) = 0;

  // Gets one batch, or several consecutive ones if best_write_size() asks for that.
  //
  // When this returns, the records survive the death of this process. After a crash or a failure
  // the same records come again, perhaps in different batches, and those already stored must be
  // skipped. A gap in the sequence numbers must be written as a notice of lost records. Long work
  // must call note_progress() now and then; the destination may keep a copy of that function.
  virtual void write(std::span<const record_batch_ptr> batches, const mapped_queue& queue,
                     const std::function<void()>& note_progress) = 0;

  // write() may leave out the log calls below this level.
  [[nodiscard]] virtual level least_level() const { return level::trace; }
  // Whether write() wants every log call unformatted, in record_batch::unformatted.
  [[nodiscard]] virtual bool takes_unformatted_calls() const { return false; }
  // How many bytes to gather for one write, if each write has a large fixed cost. Otherwise 0.
  [[nodiscard]] virtual std::uint64_t best_write_size() const { return 0; }

  // Does periodic work, and returns when to call it next. Also called before and after each write.
  virtual clock::time_point poll() { return clock::time_point::max(); }
  // Completes background work when the collector stops. It is not called if a reload replaces this
  // destination with another for the same path. Never throws.
  virtual void finish() {}
  // Describes a problem that does not make writes fail, or is empty. Any thread may call this.
  [[nodiscard]] virtual std::string problem() const { return {}; }
};

}  // namespace logchute
