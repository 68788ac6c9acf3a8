// The warnings (notices) that a sink gives its application, such as that the queue is full. Each is
// given only once. Any number of threads may share one `notices` object.
#pragma once

#include <atomic>

#include "logchute/detail/log_writer.h"
#include "shared/queue/queue_connection.h"

namespace logchute::detail {

class notices {
 public:
  explicit notices(notice_callback callback) : callback_(std::move(callback)) {}

  void say(const std::string& text) const { notify(callback_, text); }
  // From now on, notices go to standard error. spdlog may destroy a sink while its registry is
  // locked or partly destroyed, and a callback that used spdlog would then hang or crash.
  void stop_using_callback() { callback_ = nullptr; }

  void note_refusal(const mapped_queue& queue);
  // Counts a record as lost because it was written to a deleted queue file that no collector reads.
  void note_stranded_record(const queue_connection& to);
  [[nodiscard]] std::uint64_t refused() const { return refused_.load(relaxed); }

  // Reports a deleted queue that cannot be replaced, and a collector that is too old.
  void check(const queue_connection& to);

  // Call this when the sink closes. It warns if records remain in a deleted queue file, and the
  // collector that was reading that file may be dead.
  void check_left_behind(const queue_connection& to) const;

  // Reports that no collector is running. Several sinks on one queue report it only once.
  void say_that_records_wait(const mapped_queue& queue) const;

 private:
  notice_callback callback_;
  std::atomic<std::uint64_t> refused_ = 0;
  std::atomic<bool> told_of_deletion_ = false;
  std::atomic<bool> told_of_old_collector_ = false;
};

}  // namespace logchute::detail
