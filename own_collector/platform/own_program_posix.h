// What the implementations of own_program.h for Linux and macOS share.
#pragma once

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "own_collector/platform/own_program.h"

namespace logchute::platform {

// Whether a new run of this program would count as setuid or setgid. After seteuid(), the system
// treats any new program as setuid. The file's setuid and setgid bits count even while the file's
// owner runs the program, since the program may change its user later.
inline bool exec_would_set_ids() {
  if (::getuid() != ::geteuid() || ::getgid() != ::getegid()) return true;
  struct stat status {};
  return ::stat(program_path().c_str(), &status) == 0 &&
         (status.st_mode & (S_ISUID | S_ISGID)) != 0;
}

// The collector must receive the signals that tell it to stop, but one of the program's static
// initialisers may have blocked them.
inline void unblock_all_signals() {
  sigset_t none;
  sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

}  // namespace logchute::platform
