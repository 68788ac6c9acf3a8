#pragma once

#include <string>
#include <vector>

#include "shared/queue/mapped_queue.h"

namespace logchute::detail {

// Starts `command` as the queue's collector, unless it has one or someone has just started one.
// It does not wait for it. Throws logchute::error if the command cannot be run.
void ensure_collector(const mapped_queue& queue, const std::vector<std::string>& command,
                      const std::string& group);

}  // namespace logchute::detail
