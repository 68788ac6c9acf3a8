#include "own_collector/collector_entry.h"

#include "collector/commands/command_line.h"

int logchute_collector_entry(int count, const char* const* values) {
  return logchute::run_command_line({values, values + count});
}
