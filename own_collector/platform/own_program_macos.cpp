// Implements own_program.h on macOS.
#include <crt_externs.h>
#include <libproc.h>
#include <unistd.h>

#include <array>

#include "own_collector/platform/own_program_posix.h"

namespace logchute::platform {

std::string program_path() {
  std::array<char, PROC_PIDPATHINFO_MAXSIZE> path{};
  ::proc_pidpath(::getpid(), path.data(), path.size());
  return path.data();
}

bool program_path_survives_replacement() { return false; }

bool copy_would_have_privileges() { return exec_would_set_ids(); }

std::vector<std::string> command_line_words() {
  return {*::_NSGetArgv(), *::_NSGetArgv() + *::_NSGetArgc()};
}

void become_collector() { unblock_all_signals(); }

}  // namespace logchute::platform
