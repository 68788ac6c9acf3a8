// Finds out how a process ends, even if it is not a child of this process.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

namespace logchute::platform {

struct process_end {
  int signal = 0;     // 0 if the process exited normally
  int exit_code = 0;  // on Windows, this uses all 32 bits

  // Returns the exit status as a shell reports it.
  [[nodiscard]] int status() const { return signal != 0 ? 128 + signal : exit_code; }
};

struct process_state {
  enum class phase : std::uint8_t {
    running,  // the process has not begun to end
    unclear,  // the process may be ending; its exit status may be available soon
    ended,
  };
  phase now = phase::ended;
  std::optional<process_end> end;  // set once the process has ended, if the system reports it
};

// Returns a function that tells the state of a process, which must still be running now. If the
// process cannot be watched, the phase is always `ended`.
using process_watch = std::function<process_state()>;
process_watch watch_process(std::uint32_t pid);

}  // namespace logchute::platform
