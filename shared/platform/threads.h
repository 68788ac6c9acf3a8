// What logchute needs to run a thread of its own inside the application's process.
#pragma once

#include <functional>
#include <thread>

namespace logchute::platform {

// Starts a thread in which all signals are blocked.
std::thread start_quiet_thread(std::function<void()> body);

// Registers handlers that run around each later fork. It does nothing on Windows.
void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)());

// Arranges a call of thread_is_ending(value) when this thread ends, unless this library has been
// unloaded by then. A later call from the same thread replaces the value. Returns false if the
// system has no room to store the value.
bool call_at_thread_end(void* value);
// The code that calls call_at_thread_end() defines this.
void thread_is_ending(void* value) noexcept;

}  // namespace logchute::platform
