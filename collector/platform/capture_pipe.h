// A pipe that takes the place of a child's standard output or standard error.
//
// On POSIX systems, a write to a pipe without a reader kills the writer. So each pipe has a relay:
// a shell that sleeps while this process reads the pipe. If this process is killed, or calls
// leave_to_relay(), the relay copies the pipe's data to the original standard stream.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace logchute::platform {

enum class standard_stream : std::uint8_t { output, error };

// wait() may run at the same time as waiting_bytes() and read(). No other calls may overlap.
class capture_pipe {
 public:
  // Throws logchute::error.
  explicit capture_pipe(standard_stream replaced);
  capture_pipe(const capture_pipe&) = delete;
  capture_pipe& operator=(const capture_pipe&) = delete;
  ~capture_pipe() { close(); }

  // The end for child_process. Close it once the child has started, or read() never reaches EOF.
  [[nodiscard]] std::intptr_t writing_end() const { return writing_end_; }
  void close_writing_end();

  // Returns when there is something to read, or after at most a tenth of a second.
  void wait() const;
  [[nodiscard]] std::size_t waiting_bytes() const;
  // Never waits. Returns nothing once the pipe is empty and all its writers have closed it.
  std::optional<std::size_t> read(std::span<char> into);

  // Closes our ends, and lets the relay read the pipe. False if there is no relay, as on Windows.
  bool leave_to_relay();
  // From now on, a write to the pipe fails as on any closed pipe.
  void close();

 private:
  std::intptr_t reading_end_ = -1;
  std::intptr_t writing_end_ = -1;
  [[maybe_unused]] std::intptr_t relay_control_ = -1;  // the relay starts when this is closed
};

}  // namespace logchute::platform
