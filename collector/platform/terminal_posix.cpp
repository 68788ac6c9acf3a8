#include "collector/platform/terminal.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "logchute/queue.h"

namespace logchute::platform {

bool output_is_terminal() { return isatty(STDOUT_FILENO) != 0; }

void write_output(std::string_view bytes) {
  while (!bytes.empty()) {
    if (const ssize_t written = write(STDOUT_FILENO, bytes.data(), bytes.size()); written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EPIPE) {
      throw output_closed();
    } else if (errno == EAGAIN) {  // another program has made it non-blocking
      pollfd writable{STDOUT_FILENO, POLLOUT};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      throw error("cannot write to standard output: " + std::generic_category().message(errno));
    }
  }
}

void check_output() {
  pollfd output{STDOUT_FILENO};
  if (poll(&output, 1, 0) == 1 && (output.revents & (POLLERR | POLLHUP)) != 0)
    throw output_closed();
}

}  // namespace logchute::platform
