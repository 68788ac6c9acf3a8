// What the implementations of own_program.h for Linux and macOS share.
#pragma once

#include <pthread.h>
#include <sys/stat.h>

#include <csignal>

#include "own_collector/platform/own_program.h"

namespace logchute::platform {

// The kernel does not report the bits while the file's owner runs it. They matter then too: the
// program may change its user before it starts a copy.
inline bool program_is_setuid_or_setgid() {
  struct stat status {};
  return ::stat(program_path().c_str(), &status) == 0 &&
         (status.st_mode & (S_ISUID | S_ISGID)) != 0;
}

// A static initialiser may have blocked the signals that stop a collector.
inline void unblock_all_signals() {
  sigset_t none;
  sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

}  // namespace logchute::platform
