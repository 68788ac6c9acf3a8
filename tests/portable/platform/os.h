// What the portable tests need from the operating system, and what they expect of it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace logchute::test::os {

using words = std::vector<std::string>;

// What main() was given, in UTF-8.
words arguments(int count, char** values);
// What goes before a program of this build to run it. Usually nothing.
words launcher();

struct process {
  std::intptr_t handle;
  std::uint32_t id;
};
process start(const words& command);
// Gives it no chance to clean up.
void kill(process running);
// Its exit status, which is not 0 if it was killed. Call it once.
int wait(process running);

// One that this user is in.
std::string own_group();
// Wine keeps only what POSIX modes can say.
bool files_keep_their_groups();
void open_to_everyone(const std::string& path);
void set_time_zone(const std::string& zone);
// The code that a failed system call leaves for its caller.
int last_error();
void set_last_error(int code);

extern const std::string_view line_end;

}  // namespace logchute::test::os
