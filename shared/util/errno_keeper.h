#pragma once

#include <cerrno>

namespace logchute {

// A log call between a failed system call and its perror() must not change the message.
struct errno_keeper {
  ~errno_keeper() { errno = saved; }
  int saved = errno;
};

}  // namespace logchute
