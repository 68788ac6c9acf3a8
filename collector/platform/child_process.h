// Starts the command of `logchute run`, forwards signals to it, and gets its exit status.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "collector/platform/process.h"
#include "collector/platform/process_watch.h"
#include "logchute/queue.h"

namespace logchute::platform {

// Thrown if the command cannot be started. `status` is the exit status that a shell would give.
class spawn_error : public error {
 public:
  spawn_error(const std::string& text, int exit_status) : error(text), status(exit_status) {}
  int status;
};

// The descriptors or handles for a child's standard output and standard error.
struct child_streams {
  std::intptr_t output;
  std::intptr_t errors;
};

// The child stays in this process's group, so a shell sees the two as one job. Call
// catch_requests() first. From then on, next_request() returns every signal that can be forwarded.
class child_process {
 public:
  // Starts the command. It gets this process's environment, with `variable` set to `value`. It
  // shares this process's standard streams, unless `streams` is given.
  child_process(const std::vector<std::string>& command, const std::string& variable,
                const std::string& value, const std::optional<child_streams>& streams);

  [[nodiscard]] std::uint32_t id() const { return id_; }
  // What process_name() returns in the child, unless the child is a script.
  [[nodiscard]] const std::string& name() const { return name_; }

  // Passes a signal or request to the child, unless the child has already received it or has ended.
  void forward(const received_request& received);
  // Returns how the child ended, or nothing while it runs. Also reaps every other child of this
  // process that has ended, and suspends this process once Ctrl-Z has suspended the child.
  std::optional<process_end> poll();

 private:
  std::uint32_t id_ = 0;
  std::string name_;
  [[maybe_unused]] std::intptr_t handle_ = 0;
  std::optional<process_end> end_;
  [[maybe_unused]] bool suspend_requested_ = false;  // SIGTSTP has come, and no SIGCONT since
  [[maybe_unused]] bool suspended_ = false;
};

}  // namespace logchute::platform
