// Runs any of the `logchute` commands.
#pragma once

#include <string>
#include <vector>

namespace logchute {

// Runs the command that `words` name, and returns its exit status. The first word is the program's
// name. A failure is reported on standard error, and is not thrown.
int run_command_line(const std::vector<std::string>& words);

}  // namespace logchute
