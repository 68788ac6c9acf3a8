// Everything that the crash handler needs from the operating system.
#pragma once

#include <chrono>
#include <optional>

#include "crash_handler/report.h"
#include "shared/platform/thread_id.h"
#include "shared/util/function_ref.h"

namespace logchute::crash {

// Handlers -------------------------------------------------------------------------------------

// Installs the handlers for fatal signals, or on Windows for unhandled exceptions and abort().
void install_handlers();
// Restores the previous handlers. If another handler was installed after ours, that handler stays,
// and ours only passes its calls on.
void remove_handlers();
// For std::set_terminate(). It calls report_and_terminate().
[[noreturn]] void on_terminate();

// Guarded steps --------------------------------------------------------------------------------

constexpr std::chrono::seconds step_time_limit{3};

// Runs one step of a crash report. If the step crashes or runs out of time, the step is abandoned
// and the result is false. The caller must have called take_report_lock(), so that only one thread
// reports. On Windows the step runs in another thread.
bool run_guarded(function_ref<void()> step);

// The calling thread ---------------------------------------------------------------------------

using platform::thread_id;
void find_thread_name(name_text& into);

// The stack. Call these only inside run_guarded(). ---------------------------------------------

// The innermost frame that a report shows.
struct stack_start {
  void* context = nullptr;            // the frame's registers: a ucontext_t or a CONTEXT
  std::uintptr_t return_address = 0;  // used if there is no context
  // If the frame has called an address that holds no code, this is the called address.
  std::optional<std::uintptr_t> jumped_to;
};

void walk_stack(const stack_start& start, stack_trace& into);
// These leave `into` empty if they find nothing.
void find_module(std::uintptr_t address, module_info& into);
void find_function(std::uintptr_t address, name_text& into);

}  // namespace logchute::crash
