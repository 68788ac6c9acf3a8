// The system's id for the calling thread, which is what spdlog and debuggers show.
#pragma once

#include <cstddef>

namespace logchute::platform {

// Returns the calling thread's id. On Linux this is a system call. It is safe in a signal handler.
std::size_t thread_id();

}  // namespace logchute::platform
