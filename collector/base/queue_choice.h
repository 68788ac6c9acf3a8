// The options that name a queue, and a function that opens that queue for inspection.
#pragma once

#include <memory>
#include <string>

#include "collector/base/option_set.h"
#include "shared/queue/mapped_queue.h"

namespace logchute {

// The queue that --queue and --group name. Every command takes these options.
struct queue_choice {
  void add_to(option_set& target);
  // Opens a queue that must exist. If it does not, the error lists the user's active queues.
  [[nodiscard]] std::unique_ptr<mapped_queue> observe() const;
  // If `queue` has no reader, writer or record, tells the user which of their queues are active.
  static void mention_if_unused(const mapped_queue& queue);

  std::string name;
  queue_options options;
};

// Returns text such as "; your active queues are a, b", or "" if no queue but `except` is active.
std::string active_queues_hint(const queue_name& except);

}  // namespace logchute
