// Implements own_program.h on Windows.
#include "collector/platform/windows_launch.h"
#include "own_collector/platform/own_program.h"

namespace logchute::platform {

std::string program_path() {
  return narrow(read_text(
      [](wchar_t* into, DWORD room) { return ::GetModuleFileNameW(nullptr, into, room); }));
}

bool program_path_survives_replacement() { return false; }

bool copy_would_have_privileges() { return false; }

std::vector<std::string> command_line_words() { return own_arguments(); }

void become_collector() {}

}  // namespace logchute::platform
