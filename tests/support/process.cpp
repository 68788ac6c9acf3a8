#include "tests/support/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <stdexcept>
#include <utility>

#include "shared/platform/posix.h"

namespace logchute::test {
namespace {

int memory_file(const std::string& contents = "") {
  const int fd = ::memfd_create("test", MFD_CLOEXEC);
  if (fd < 0 || ::pwrite(fd, contents.data(), contents.size(), 0) < 0) platform::fail("memfd");
  return fd;
}

std::string contents_of(int fd) {
  struct stat status {};
  ::fstat(fd, &status);
  std::string text(static_cast<std::size_t>(status.st_size), '\0');
  text.resize(std::max<ssize_t>(::pread(fd, text.data(), text.size(), 0), 0));
  return text;
}

}  // namespace

process::process(const std::vector<std::string>& command, const launch& how) {
  const std::vector<char*> arguments = platform::c_strings(command);
  start(
      [&] {
        ::execvp(arguments[0], arguments.data());
        return 127;
      },
      how);
}

process::process(const std::function<int()>& body, const launch& how) { start(body, how); }

void process::start(const std::function<int()>& body, const launch& how) {
  const int in = memory_file(how.input);
  out_ = how.output_file.empty()
             ? memory_file()
             : ::open(how.output_file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  err_ = memory_file();
  ::fcntl(out_, F_SETFL, O_APPEND);
  ::fcntl(err_, F_SETFL, O_APPEND);
  std::fflush(nullptr);
  pid_ = ::fork();
  if (pid_ < 0) platform::fail("fork");
  if (pid_ > 0) {
    ::close(in);
    return;
  }
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);  // a test that crashes leaves nothing running
  ::dup2(in, 0);
  ::dup2(out_, 1);
  ::dup2(err_, 2);
  for (const std::string& setting : how.environment) ::putenv(const_cast<char*>(setting.c_str()));
  int status = 99;
  try {
    if (how.folder.empty() || ::chdir(how.folder.c_str()) == 0) status = body();
  } catch (const std::exception& failure) {
    std::fputs(failure.what(), stderr);
  }
  std::fflush(nullptr);
  ::_exit(status);
}

process::process(process&& other) noexcept { *this = std::move(other); }

process& process::operator=(process&& other) noexcept {
  std::swap(pid_, other.pid_);
  std::swap(out_, other.out_);
  std::swap(err_, other.err_);
  std::swap(status_, other.status_);
  return *this;
}

process::~process() {
  if (pid_ < 0) return;
  if (!status_) {
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }
  ::close(out_);
  ::close(err_);
}

void process::signal(int number) const {
  if (!status_) ::kill(pid_, number);
}

// True if it has ended, or has stopped and `flags` asks for that.
bool process::poll(int flags) {
  int status = 0;
  if (status_ || ::waitpid(pid_, &status, WNOHANG | flags) <= 0) return status_.has_value();
  if (!WIFSTOPPED(status))
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return true;
}

bool process::running() { return !poll(0); }

int process::wait() {
  if (!eventually([&] { return poll(0); })) throw std::runtime_error("it never ended: " + err());
  return *status_;
}

int process::stop_with(int signal_number) {
  signal(signal_number);
  return wait();
}

bool process::wait_until_stopped() {
  return eventually([&] { return poll(WUNTRACED); }) && !status_;
}

std::string process::out() const { return contents_of(out_); }
std::string process::err() const { return contents_of(err_); }

outcome run(const std::vector<std::string>& command, const launch& how) {
  process child(command, how);
  const int status = child.wait();
  return {status, child.out(), child.err()};
}

}  // namespace logchute::test
