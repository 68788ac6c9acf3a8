// Sends again the records that a log server refused earlier. Works with or without a collector.
#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "collector/forward/forward_options.h"

namespace logchute {

struct resend_result {
  std::uint64_t sent = 0;
  std::uint64_t sent_without_fields = 0;  // these are counted in `sent` too
  std::uint64_t kept = 0;                 // records that stay in the file
  std::uint64_t other_lines = 0;          // lines that hold no record; they stay too
  std::string reason;                     // why the last record was kept
};

// Waits for the given time, and returns false if the user has asked to stop.
using interruptible_wait = std::function<bool(std::chrono::nanoseconds)>;

// `path` is the forwarder's file of refused records. Throws logchute::error if file I/O fails. Such
// a failure or a crash loses nothing, but the next call may send some records a second time.
resend_result resend_set_aside(const forward_options& options, const std::string& path,
                               const interruptible_wait& wait);

}  // namespace logchute
