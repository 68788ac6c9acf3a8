// Walks the stack with the unwinder of C++ exceptions. That unwinder reads each module's unwind
// tables, so unlike Abseil's it needs no frame pointers. Abseil finds the functions' names.
#include <absl/debugging/symbolize.h>
#include <unwind.h>

#include "crash_handler/platform/posix.h"

namespace logchute::crash {
namespace {

struct stack_walk {
  stack_trace& into;
  // The address of the first frame to report, or 0 once that frame is reached. Earlier frames
  // belong to the crash handler.
  std::uintptr_t skip_until;
  bool has_first_frame;  // whether the frame at skip_until is in the trace already

  static _Unwind_Reason_Code visit(_Unwind_Context* frame, void* self) {
    stack_walk& walk = *static_cast<stack_walk*>(self);
    int was_interrupted = 0;
    const std::uintptr_t address = ::_Unwind_GetIPInfo(frame, &was_interrupted);
    if (walk.skip_until != 0) {
      if (address != walk.skip_until) return _URC_NO_REASON;
      walk.skip_until = 0;
      if (walk.has_first_frame) return _URC_NO_REASON;
    }
    // A return address may belong to the next line, or even the next function. So subtract 1, which
    // gives an address inside the call instruction.
    const bool goes_on = address != 0 && walk.into.add(address - (was_interrupted != 0 ? 0 : 1));
    return goes_on ? _URC_NO_REASON : _URC_END_OF_STACK;
  }

  // Walks the stack. Returns false if the unwinder never reached the frame at skip_until.
  bool run() {
    ::_Unwind_Backtrace(visit, this);
    return skip_until == 0;
  }
};

}  // namespace

void walk_stack(const stack_start& start, stack_trace& into) {
  const std::uintptr_t interrupted_at =
      start.context != nullptr ? registers_of(start.context).instruction : 0;
  // These frames come from the registers, so the trace has them even if the unwinder fails.
  if (start.jumped_to) into.add(*start.jumped_to);
  if (interrupted_at != 0) into.add(interrupted_at);
  const std::uintptr_t first = interrupted_at != 0 ? interrupted_at : start.return_address;
  if (!stack_walk{into, first, interrupted_at != 0}.run()) stack_walk{into, 0, false}.run();
}

void find_function(std::uintptr_t address, name_text& into) {
  std::array<char, name_text::capacity> name{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (absl::Symbolize(reinterpret_cast<const void*>(address), name.data(), name.size())) {
    into << name.data();
  }
}

}  // namespace logchute::crash
