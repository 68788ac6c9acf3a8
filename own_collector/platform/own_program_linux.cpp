// Implements own_program.h on Linux.
#include <sys/prctl.h>

#include <fstream>

#include "own_collector/platform/own_program_posix.h"

namespace logchute::platform {

std::string program_path() { return "/proc/self/exe"; }

bool program_path_survives_replacement() { return true; }

bool copy_would_have_privileges() { return exec_would_set_ids(); }

std::vector<std::string> command_line_words() {
  std::vector<std::string> words;
  std::ifstream line("/proc/self/cmdline");
  for (std::string word; std::getline(line, word, '\0');) words.push_back(word);
  return words;
}

void become_collector() {
  ::prctl(PR_SET_NAME, "logchute");  // otherwise `top` shows the name "exe"
  unblock_all_signals();
}

}  // namespace logchute::platform
