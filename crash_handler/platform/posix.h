// What the crash handler's POSIX sources share, and what Linux and macOS each implement.
#pragma once

#include <array>
#include <csignal>

#include "crash_handler/platform/system.h"

namespace logchute::crash {

inline constexpr std::array fatal_signals{SIGSEGV, SIGBUS,  SIGFPE, SIGILL,
                                          SIGABRT, SIGTRAP, SIGSYS};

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

// A stack unwinder cannot start from an address that holds no code. If the program has called such
// an address, step_back_to_call() changes the registers in `context` to their values at the call.
// It returns false if it has changed nothing. undo_step_back() restores the registers.
bool step_back_to_call(void* context);
void undo_step_back(void* context, const registers& original);

// Sends SIGALRM to this thread alone after `time`. Returns false if the system cannot do that.
bool start_thread_timer(std::chrono::seconds time);
void stop_thread_timer();

// Sends the signal to this thread, with the same details where the system allows.
void send_again(int number, const siginfo_t& details);

}  // namespace logchute::crash
