// Turns POSIX signals into requests to stop or reload, which reach next_request() through a pipe.
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "collector/platform/posix_helpers.h"
#include "collector/platform/process.h"
#include "shared/platform/posix.h"
#include "shared/util/errno_keeper.h"

namespace logchute::platform {
namespace {

constexpr std::array signal_of_request{SIGINT, SIGTERM, SIGHUP};

std::array<int, 2> request_pipe{-1, -1};

// Only a signal from the terminal, such as Ctrl-C, is sure to have reached the whole process group.
bool is_from_terminal(int number, [[maybe_unused]] const siginfo_t& origin) {
  if (number != SIGINT && number != SIGQUIT && number != SIGTSTP && number != SIGWINCH)
    return false;
#ifdef SI_KERNEL
  return origin.si_code == SI_KERNEL;
#else
  // macOS does not say who sent the signal, so assume the terminal if we are in the foreground.
  const unique_descriptor terminal(::open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  return terminal.get() >= 0 && ::tcgetpgrp(terminal.get()) == ::getpgrp();
#endif
}

// Whether the system raised the signal because of this process's own children or its own writes.
bool is_about_this_process(int number, [[maybe_unused]] const siginfo_t& origin) {
  if (number != SIGPIPE && number != SIGXFSZ) return number == SIGCHLD;
#ifdef SI_KERNEL
  return origin.si_pid == ::getpid();
#else
  return true;
#endif
}

void keep_request(int number, siginfo_t* origin, void*) {
  const errno_keeper keeper;
  received_request received{.to_whole_group = is_from_terminal(number, *origin)};
  if (!is_about_this_process(number, *origin)) received.signal = number;
  for (std::size_t i = 0; i < signal_of_request.size(); ++i) {
    if (signal_of_request[i] == number) received.what = static_cast<request_kind>(i);
  }
  [[maybe_unused]] const auto written = ::write(request_pipe[1], &received, sizeof received);
}

}  // namespace

std::array<int, 2> make_private_pipe() {
  std::array<int, 2> ends{};
  if (::pipe(ends.data()) != 0) fail("cannot make a pipe");
  for (const int end : ends) ::fcntl(end, F_SETFD, FD_CLOEXEC);
  return ends;
}

void catch_signal(int number) {
  struct sigaction action {};
  action.sa_sigaction = keep_request;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  ::sigaction(number, &action, nullptr);
}

void catch_signal_unless_ignored(int number) {
  struct sigaction before {};
  ::sigaction(number, nullptr, &before);
  if (before.sa_handler != SIG_IGN) catch_signal(number);
}

void catch_requests() {
  if (request_pipe[0] >= 0) return;
  request_pipe = make_private_pipe();
  for (const int end : request_pipe) ::fcntl(end, F_SETFL, O_NONBLOCK);
  // Catch these signals instead of ignoring them, so that a child starts with the default actions.
  for (const int number : {SIGINT, SIGTERM, SIGCHLD, SIGPIPE, SIGXFSZ}) catch_signal(number);
  for (const int number : {SIGHUP, SIGUSR1, SIGUSR2}) catch_signal_unless_ignored(number);
}

received_request next_request(std::chrono::nanoseconds timeout) {
  pollfd ready{request_pipe[0], POLLIN, 0};
  ::poll(&ready, 1,
         static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(timeout).count()));
  received_request received;
  return ::read(request_pipe[0], &received, sizeof received) > 0 ? received : received_request{};
}

void cut_wait_short() {
  const received_request nothing;
  [[maybe_unused]] const auto written = ::write(request_pipe[1], &nothing, sizeof nothing);
}

bool send_request(std::uint32_t process, request_kind what) {
  const auto id = static_cast<pid_t>(process);  // 0 or less would signal a whole group
  return id > 0 && ::kill(id, signal_of_request.at(static_cast<std::size_t>(what))) == 0;
}

}  // namespace logchute::platform
