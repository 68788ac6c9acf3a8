#include "shared/platform/posix.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <ctime>
#include <iterator>
#include <sstream>

#include "tests/portable/platform/os.h"

namespace logchute::test::os {

const std::string_view line_end = "\n";

words arguments(int count, char** values) { return {values, values + count}; }

words launcher() {
  std::istringstream emulator(LOGCHUTE_EMULATOR);
  return {std::istream_iterator<std::string>(emulator), {}};
}

process start(const words& command) {
  const std::vector<char*> pointers = platform::c_strings(command);
  pid_t id = 0;
  const int code = ::posix_spawnp(&id, pointers[0], nullptr, nullptr, pointers.data(), environ);
  if (code != 0) platform::fail("cannot start " + command.front(), code);
  return {id, static_cast<std::uint32_t>(id)};
}

void kill(process running) { ::kill(static_cast<pid_t>(running.id), SIGKILL); }

int wait(process running) {
  int status = -1;
  platform::retry_interrupted(
      [&] { return ::waitpid(static_cast<pid_t>(running.id), &status, 0); });
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

std::string own_group() { return std::to_string(::getegid()); }
bool files_keep_their_groups() { return true; }

void open_to_everyone(const std::string& path) {
  if (::chmod(path.c_str(), 0666) != 0) platform::fail("cannot open up " + path);
}

void set_time_zone(const std::string& zone) {
  ::setenv("TZ", zone.c_str(), 1);
  ::tzset();
}

int last_error() { return errno; }
void set_last_error(int code) { errno = code; }

}  // namespace logchute::test::os
