// Looks at a queue's records and state without becoming its reader.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "logchute/queue.h"
#include "shared/queue/batch.h"

namespace logchute {

// Calls visit() with the waiting records, in order, several entries at a time. Records that have no
// sequence number yet get the numbers that the next reader would give them. Returns the number
// after the last record, or 0 if no record waits. If the queue has refused records and has not
// reported that yet, visit() finally gets an entry that reports the loss (a loss notice), with the
// returned number.
std::uint64_t visit_waiting(const mapped_queue& queue,
                            const std::function<void(std::string_view)>& visit,
                            const expand_function& expand = {});

struct writer_info {
  std::uint32_t pid = 0;
  std::string name;
  // How many log calls the collector formats (deferred), and how many the writer formatted itself.
  // Each thread's share of these counts may be up to 1/32 too low.
  std::uint64_t deferred_calls = 0;
  std::uint64_t formatted_calls = 0;
  // The writer's most common reason to format a call itself, as a detail::format_reason.
  std::uint32_t format_reason = 0;
};

struct queue_status {
  bool reader = false;
  std::uint32_t reader_pid = 0;
  std::vector<writer_info> writers;
  std::uint64_t limit_bytes = 0;
  std::uint64_t used_bytes = 0;  // the space of the records that wait or are being written
  std::uint64_t delivered = 0;   // the number of records delivered since the queue was created
  std::uint64_t refused = 0;     // the number of records that writers could not store
  std::uint64_t damaged = 0;     // the number of records lost to damage in the queue
  std::uint64_t largest_record_bytes = 0;
};

queue_status status_of(const mapped_queue& queue);

// Takes a number (a ticket) from the counter that orders the records, without writing a record, and
// wakes the reader. Once the reader makes a batch whose batch::completes is above that number, it
// has taken all records that were committed before this call.
std::uint64_t take_barrier_ticket(const mapped_queue& queue);

// Waits until the reader has delivered all that was written before the call. False if the time
// runs out first, or if keep_waiting() returns false.
bool wait_until_delivered(const mapped_queue& queue, std::chrono::nanoseconds timeout,
                          const std::function<bool()>& keep_waiting);

// Whether the queue holds undelivered records, or has refused records and not yet reported that
// loss.
bool has_waiting(const mapped_queue& queue);

}  // namespace logchute
