// Implements detached_process on Linux and macOS, without disturbing the application that calls it.
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <utility>

#include "shared/platform/posix.h"

namespace logchute::platform {
namespace {

struct launch_plan {
  const char* program;
  char* const* arguments;
  const char* folder;
  int error_pipe;
  posix_spawnattr_t attributes;
};

// Runs in an intermediate child, which starts the program and exits. The application therefore
// never has to call waitpid() for the program. The child may share the application's memory, so it
// must not write to that memory.
int launch(const launch_plan& plan) {
  ::setsid();
  [[maybe_unused]] const int stays_in_the_current_folder = ::chdir(plan.folder);
  ::signal(SIGPIPE, SIG_IGN);  // the program outlives the pipe's reader
  const int null = ::open("/dev/null", O_RDWR);
  ::dup2(null, STDIN_FILENO);
  ::dup2(null, STDOUT_FILENO);
  ::dup2(plan.error_pipe, STDERR_FILENO);
  close_descriptors_from(3);
  pid_t started = 0;
  return ::posix_spawnp(&started, plan.program, nullptr, &plan.attributes, plan.arguments, environ);
}

// Unlike fork, vfork runs none of the application's fork handlers. macOS deprecates vfork, but has
// no other call that skips those handlers and can start an orphan process.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
int launch_from_child(const launch_plan& plan) {
  const signals_blocked no_handler_in_the_child;
  const pid_t child = ::vfork();
  if (child == 0) ::_exit(launch(plan));
  if (child < 0) return errno;
  // If the application reaps all children itself, the outcome is unknown, and counts as success.
  int status = 0;
  retry_interrupted([&] { return ::waitpid(child, &status, 0); });
  return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}
#pragma GCC diagnostic pop

// Returns 0, or the code of the failure.
int spawn(launch_plan plan) {
  if (const int code = ::posix_spawnattr_init(&plan.attributes)) return code;
  sigset_t none;
  sigemptyset(&none);
  ::posix_spawnattr_setsigmask(&plan.attributes, &none);
  ::posix_spawnattr_setflags(&plan.attributes, POSIX_SPAWN_SETSIGMASK);

  // Turn off thread cancellation, so that the child cannot unwind this thread's stack.
  int cancelling = 0;
  ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
  const int code = launch_from_child(plan);
  ::pthread_setcancelstate(cancelling, &cancelling);
  ::posix_spawnattr_destroy(&plan.attributes);
  return code;
}

}  // namespace

detached_process::detached_process(const std::vector<std::string>& command,
                                   const std::string& folder, const std::string& program) {
  const std::vector<char*> arguments = c_strings(command);
  const char* const file = program.empty() ? arguments[0] : program.c_str();
  int ends[2];
  if (::pipe(ends) != 0) fail("cannot start " + command.front());
  // Move both ends above 0, 1 and 2, in case the application has closed its standard streams.
  for (int& end : ends) {
    ::close(std::exchange(end, ::fcntl(end, F_DUPFD_CLOEXEC, 3)));
  }
  const int code = ends[0] < 0 || ends[1] < 0
                       ? EMFILE
                       : spawn({file, arguments.data(), folder.c_str(), ends[1]});
  ::close(ends[1]);
  if (code != 0) {
    ::close(ends[0]);
    fail("cannot start " + command.front(), code);
  }
  ::fcntl(ends[0], F_SETFL, O_NONBLOCK);
  pipe_ = ends[0];
}

detached_process::~detached_process() { ::close(static_cast<int>(pipe_)); }

bool detached_process::read_errors(std::string& into) {
  char piece[1024];
  const ssize_t size = ::read(static_cast<int>(pipe_), piece, sizeof piece);
  if (size > 0) into.append(piece, static_cast<std::size_t>(size));
  return size != 0;
}

}  // namespace logchute::platform
