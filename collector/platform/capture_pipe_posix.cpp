// The pipes of `run --capture` on POSIX systems.
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/ioctl.h>

#include "collector/platform/capture_pipe.h"
#include "collector/platform/posix_helpers.h"
#include "shared/platform/posix.h"

namespace logchute::platform {
namespace {

void close_end(std::intptr_t& end) {
  if (end != -1) ::close(static_cast<int>(std::exchange(end, -1)));
}

// Starts the relay: a shell that exits if it reads a line from `control`. If `control` is closed
// instead, the relay copies `source` to `target`.
bool start_relay(int source, standard_stream target, int control) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, source, STDIN_FILENO);
  if (target == standard_stream::error) {
    ::posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  }
  // The relay must not hold the other standard stream open, or its reader would never see EOF.
  ::posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  ::posix_spawn_file_actions_adddup2(&actions, control, 3);
  // Put the relay in its own process group, so that Ctrl-C does not reach it.
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  const std::vector<std::string> command{"sh", "-c", "read -r line <&3 || exec cat -u"};
  pid_t relay = 0;
  const int code =
      ::posix_spawn(&relay, "/bin/sh", &actions, &attributes, c_strings(command).data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  return code == 0;
}

}  // namespace

// The reading end is left blocking, since the relay shares that setting.
capture_pipe::capture_pipe(standard_stream replaced) {
  const auto [reading, writing] = make_private_pipe();
  reading_end_ = reading;
  writing_end_ = writing;
  const auto [control_reading, control_writing] = make_private_pipe();
  relay_control_ = control_writing;
  if (!start_relay(reading, replaced, control_reading)) close_end(relay_control_);
  ::close(control_reading);
}

void capture_pipe::close_writing_end() { close_end(writing_end_); }

bool capture_pipe::leave_to_relay() {
  const bool has_relay = relay_control_ != -1;
  for (std::intptr_t* end : {&writing_end_, &reading_end_, &relay_control_}) close_end(*end);
  return has_relay;
}

void capture_pipe::close() {
  if (relay_control_ != -1) {
    [[maybe_unused]] const auto dismissed = ::write(static_cast<int>(relay_control_), "\n", 1);
  }
  leave_to_relay();
}

void capture_pipe::wait() const {
  pollfd ready{static_cast<int>(reading_end_), POLLIN, 0};
  ::poll(&ready, 1, 100);
}

std::size_t capture_pipe::waiting_bytes() const {
  int count = 0;
  ::ioctl(static_cast<int>(reading_end_), FIONREAD, &count);
  return static_cast<std::size_t>(count);
}

std::optional<std::size_t> capture_pipe::read(std::span<char> into) {
  pollfd ready{static_cast<int>(reading_end_), POLLIN, 0};
  if (retry_interrupted([&] { return ::poll(&ready, 1, 0); }) <= 0) return 0;
  const ssize_t size =
      retry_interrupted([&] { return ::read(ready.fd, into.data(), into.size()); });
  if (size <= 0) return {};
  return static_cast<std::size_t>(size);
}

}  // namespace logchute::platform
