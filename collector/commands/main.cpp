// The entry point of the `logchute` command.
#include "collector/commands/command_line.h"
#include "collector/platform/program.h"

int main(int count, char** values) {
  return logchute::platform::run_program(count, values, logchute::run_command_line);
}
