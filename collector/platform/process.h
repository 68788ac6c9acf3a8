// Requests to stop or reload: signals on POSIX systems, and console or service events on Windows.
#pragma once

#include <chrono>
#include <cstdint>

namespace logchute::platform {

enum class request_kind : std::uint8_t {
  interrupt,  // SIGINT; on Windows Ctrl-C, a closing console or a shutdown
  terminate,  // SIGTERM; on Windows Ctrl-Break, or a service's stop request
  hang_up,    // SIGHUP; on Windows a service's "paramchange" request
  other,      // another signal, the end of a child, or a timeout
};

struct received_request {
  request_kind what = request_kind::other;
  bool to_whole_group = false;  // true for Ctrl-C, for example, which the child also receives
  int signal = 0;               // the signal's number if it can be forwarded to a child, or else 0

  [[nodiscard]] bool asks_to_stop() const {
    return what == request_kind::interrupt || what == request_kind::terminate;
  }
};

// After this call, requests are queued for next_request(). A closed pipe or a file at its size
// limit makes write() fail instead of ending the process. SIGUSR1 and SIGUSR2 do not end it either.
void catch_requests();
received_request next_request(std::chrono::nanoseconds timeout);
// Makes next_request() return now, as if it had timed out. Any thread may call this function.
void cut_wait_short();
// Sends a request to a process that has called catch_requests(). False if it cannot be reached.
bool send_request(std::uint32_t process, request_kind what);

}  // namespace logchute::platform
