// Helpers for descriptors, signals and processes that the sources for Linux and macOS share.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "collector/platform/process_watch.h"

namespace logchute::platform {

class unique_descriptor {
 public:
  explicit unique_descriptor(int number) : number_(number) {}
  unique_descriptor(const unique_descriptor&) = delete;
  unique_descriptor& operator=(const unique_descriptor&) = delete;
  ~unique_descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  [[nodiscard]] int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

// Returns the reading and the writing end of a pipe that child processes do not inherit.
std::array<int, 2> make_private_pipe();

inline process_end end_from(int wait_status) {
  return WIFSIGNALED(wait_status) ? process_end{.signal = WTERMSIG(wait_status)}
                                  : process_end{.exit_code = WEXITSTATUS(wait_status)};
}

// Makes next_request() report one more signal. Call catch_requests() first.
void catch_signal(int number);
// Like catch_signal(), but an ignored signal stays ignored, so a child inherits that (for nohup).
void catch_signal_unless_ignored(int number);

}  // namespace logchute::platform
