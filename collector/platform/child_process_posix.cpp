// The child process of `run` on POSIX systems, with signal forwarding and job control.
#include <fcntl.h>
#include <spawn.h>

#include <csignal>
#include <system_error>

#include "collector/platform/child_process.h"
#include "collector/platform/posix_helpers.h"
#include "shared/platform/posix.h"

namespace logchute::platform {
namespace {

// Returns the signals to forward. It omits SIGKILL and SIGSTOP, the signals that report a fault in
// this process, and SIGTTIN and SIGTTOU, with which a terminal stops a whole background job.
std::vector<int> forwarded_signals() {
  std::vector<int> numbers{SIGHUP, SIGQUIT, SIGUSR1,   SIGUSR2, SIGALRM,  SIGCONT, SIGTSTP,
                           SIGURG, SIGXCPU, SIGVTALRM, SIGPROF, SIGWINCH, SIGIO};
#ifdef SIGPWR
  numbers.push_back(SIGPWR);
#endif
#ifdef SIGSTKFLT
  numbers.push_back(SIGSTKFLT);
#endif
#ifdef SIGRTMIN
  for (int number = SIGRTMIN; number <= SIGRTMAX; ++number) numbers.push_back(number);
#endif
  return numbers;
}

// Stops this process after Ctrl-Z has stopped the child, since the shell takes the terminal back
// only then. Without a terminal there is no job control, so collecting goes on.
void suspend_if_on_terminal() {
  if (unique_descriptor(::open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC)).get() < 0) return;
  ::signal(SIGTSTP, SIG_DFL);
  ::raise(SIGTSTP);
  catch_signal(SIGTSTP);
}

}  // namespace

child_process::child_process(const std::vector<std::string>& command, const std::string& variable,
                             const std::string& value, const std::optional<child_streams>& streams)
    : name_(command[0].substr(command[0].rfind('/') + 1)) {
  std::vector<std::string> settings{variable + '=' + value};
  for (char** old = environ; *old != nullptr; ++old) {
    if (!std::string_view(*old).starts_with(variable + '=')) settings.emplace_back(*old);
  }
  for (const int number : forwarded_signals()) catch_signal_unless_ignored(number);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  if (streams) {
    ::posix_spawn_file_actions_adddup2(&actions, static_cast<int>(streams->output), STDOUT_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, static_cast<int>(streams->errors), STDERR_FILENO);
  }
  pid_t pid = 0;
  const int code = ::posix_spawnp(&pid, command[0].c_str(), &actions, nullptr,
                                  c_strings(command).data(), c_strings(settings).data());
  ::posix_spawn_file_actions_destroy(&actions);
  if (code != 0) {
    throw spawn_error("cannot run " + command[0] + ": " + std::generic_category().message(code),
                      code == ENOENT ? 127 : 126);
  }
  id_ = static_cast<std::uint32_t>(pid);
  // Now catch the ignored signals too. The child has inherited them as ignored, but may install
  // handlers.
  for (const int number : forwarded_signals()) catch_signal(number);
}

void child_process::forward(const received_request& received) {
  const auto child = static_cast<pid_t>(id_);
  if (received.signal == SIGTSTP) suspend_requested_ = true;
  if (received.signal == SIGCONT) suspend_requested_ = false;
  if (end_ || (received.to_whole_group && ::getpgid(child) == ::getpgrp())) return;
  if (received.signal != 0) {
    ::kill(child, received.signal);
  } else if (received.what != request_kind::other) {
    send_request(id_, received.what);
  }
}

std::optional<process_end> child_process::poll() {
  int status = 0;
  for (pid_t pid = 0; (pid = ::waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
    if (pid != static_cast<pid_t>(id_) || end_) continue;
    suspended_ = WIFSTOPPED(status);
    if (WIFEXITED(status) || WIFSIGNALED(status)) end_ = end_from(status);
  }
  if (suspended_ && suspend_requested_) {
    suspend_requested_ = false;
    suspend_if_on_terminal();
  }
  return end_;
}

}  // namespace logchute::platform
