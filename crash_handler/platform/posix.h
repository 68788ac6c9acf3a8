// What the crash handler's POSIX sources share, and what Linux and macOS each implement.
#pragma once

#include <array>
#include <csignal>

#include "crash_handler/platform/system.h"

namespace logchute::crash {

constexpr std::array fatal_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};

// If this thread is running a step of a crash report inside run_guarded(), this jumps out of the
// step and does not return.
void abandon_guarded_step();

// Different on each system ---------------------------------------------------------------------

// The instruction pointer and the stack pointer. Both are 0 on an unsupported processor.
struct registers {
  std::uintptr_t instruction = 0;
  std::uintptr_t stack = 0;
};
registers registers_of(const void* context);

// After a call to an address that holds no code, no unwinder can start. So this changes the
// registers in `context` to their values at the call. undo_step_back() restores them. Returns false
// if it has changed nothing.
bool step_back_to_call(void* context);
void undo_step_back(void* context, const registers& original);

// Sends SIGALRM to this thread alone after that time. False if the system cannot.
bool start_thread_timer(std::chrono::seconds time);
void stop_thread_timer();

// Sends the signal to this thread, with the same details where the system allows.
void send_again(int number, const siginfo_t& details);

}  // namespace logchute::crash
