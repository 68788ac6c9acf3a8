// Runs the command given to `logchute run`, and collects its records until its processes end.
#pragma once

#include <string>
#include <vector>

#include "collector/config/configuration.h"

namespace logchute {

struct run_request {
  std::vector<std::string> command;
  bool capture = false;  // also log the command's standard output and error
};

struct run_result {
  int status = 0;  // the command's exit status
  bool collector_failed = false;
};

// `wanted` must have one queue. Throws only if the collector cannot start, and then runs nothing.
run_result supervise(const run_request& request, const configuration& wanted);

}  // namespace logchute
