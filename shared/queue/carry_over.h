// Saves the records of a deleted queue that has no reader any more. Only the processes that still
// have the file mapped can reach those records, so one of the queue's writers copies them to the
// new queue.
#pragma once

#include "shared/queue/appender.h"

namespace logchute {

// Does nothing while the deleted queue may still have a reader. If another process is copying the
// records, this waits up to `timeout` for that process. A record that does not fit in the new queue
// is counted there as lost.
void carry_over(const mapped_queue& deleted, const mapped_queue& current, appender& into,
                std::chrono::nanoseconds timeout);

}  // namespace logchute
