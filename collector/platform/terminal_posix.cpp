// The standard streams on POSIX systems.
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <cstdio>

#include "collector/platform/posix_helpers.h"
#include "collector/platform/terminal.h"
#include "shared/platform/posix.h"

namespace logchute::platform {

bool output_is_terminal() { return ::isatty(STDOUT_FILENO) != 0; }

bool messages_go_to_terminal() { return ::isatty(STDERR_FILENO) != 0; }

// Opens only a character device. Opening and closing a FIFO would give its reader an end of file.
bool is_terminal(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || !S_ISCHR(status.st_mode)) return false;
  const unique_descriptor device(
      ::open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  return device.get() >= 0 && ::isatty(device.get()) != 0;
}

terminal_size size_of_terminal() {
  winsize size{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0 || size.ws_col == 0) {
    return {};
  }
  return {size.ws_row, size.ws_col};
}

void check_output() {
  pollfd output{STDOUT_FILENO, POLLOUT};  // macOS reports no error unless an event is requested
  if (::poll(&output, 1, 0) == 1 && (output.revents & (POLLERR | POLLHUP)) != 0) {
    throw output_closed();
  }
}

void write_message(std::string_view line) { std::fwrite(line.data(), 1, line.size(), stderr); }

std::string read_input() {
  std::array<char, 16384> bytes;
  const ssize_t size =
      retry_interrupted([&] { return ::read(STDIN_FILENO, bytes.data(), bytes.size()); });
  if (size < 0) fail("cannot read standard input");
  return {bytes.data(), static_cast<std::size_t>(size)};
}

}  // namespace logchute::platform
