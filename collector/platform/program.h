// How this process starts, reports to a service manager, and sets a thread's priority.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace logchute::platform {

using program_body = int (*)(const std::vector<std::string>& arguments);

// Call this from main(). It runs `body` with the arguments in UTF-8, and runs it as a service if
// Windows started this process as a service.
int run_program(int count, char** values, program_body body);

enum class readiness : std::uint8_t { ready, reloading, stopping };

// Reports the state to systemd or the Windows service manager, if either started this process.
void tell_service_manager(readiness state);

// Gives the calling thread a low priority. It still gets some time on a busy machine.
void run_in_background();

}  // namespace logchute::platform
