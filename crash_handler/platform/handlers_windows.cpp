// The handlers for unhandled exceptions and for abort(). Each logs the crash, and then does what
// would have happened without it.
#include <csignal>
#include <cstdlib>

#include "crash_handler/platform/guard_windows.h"
#include "crash_handler/reporter.h"
#include "logchute/detail/crash_registration.h"
#include "shared/platform/win32.h"

namespace logchute::crash {
namespace {

using abort_handler = void (*)(int);

constexpr std::uint32_t exit_code_of_abort = 3;

constinit LPTOP_LEVEL_EXCEPTION_FILTER previous_filter = nullptr;
// Whether our filter is installed, or may be called by a filter that was installed after it.
constinit bool filter_is_in_chain = false;
constinit abort_handler previous_abort_handler = nullptr;
constinit bool abort_handler_is_in_chain = false;

// Whether the code is that of a C++ exception, for which the C++ runtime calls std::terminate().
bool is_cpp_exception(DWORD code) {
  constexpr DWORD microsoft = 0xe06d7363;
  constexpr DWORD gcc = 0x20474343;  // the low bits of the top byte vary
  return code == microsoft || (code & 0xf0ffffff) == gcc;
}

std::string_view words_for_exception(DWORD code) {
  switch (code) {
    case EXCEPTION_ACCESS_VIOLATION:
      return " (access violation)";
    case EXCEPTION_IN_PAGE_ERROR:
      return " (no storage behind the address)";
    case EXCEPTION_STACK_OVERFLOW:
      return " (stack overflow)";
    case EXCEPTION_INT_DIVIDE_BY_ZERO:
      return " (integer division by zero)";
    case EXCEPTION_ILLEGAL_INSTRUCTION:
      return " (illegal instruction)";
    case EXCEPTION_BREAKPOINT:
      return " (breakpoint)";
    default:
      return "";
  }
}

name_text describe(const EXCEPTION_RECORD& fault) {
  const DWORD code = fault.ExceptionCode;
  name_text text;
  text << "exception " << hexadecimal{code} << words_for_exception(code);
  if ((code == EXCEPTION_ACCESS_VIOLATION || code == EXCEPTION_IN_PAGE_ERROR) &&
      fault.NumberParameters >= 2) {
    text << " at address " << hexadecimal{fault.ExceptionInformation[1]};
  }
  return text;
}

LONG WINAPI on_unhandled_exception(EXCEPTION_POINTERS* exception) {
  const EXCEPTION_RECORD& fault = *exception->ExceptionRecord;
  bool has_lock = false;
  if (!is_cpp_exception(fault.ExceptionCode)) {
    abandon_guarded_step();
    has_lock = take_report_lock();
    if (has_lock) report_crash(fault.ExceptionCode, describe(fault), {exception->ContextRecord});
  }
  const LONG verdict =
      previous_filter != nullptr ? previous_filter(exception) : EXCEPTION_CONTINUE_SEARCH;
  if (has_lock && verdict == EXCEPTION_CONTINUE_EXECUTION) release_report_lock();
  return verdict;
}

// The C runtime has reset the handler to the default before this call.
void on_abort(int number) {
  abandon_guarded_step();
  CONTEXT here{};
  ::RtlCaptureContext(&here);
  if (take_report_lock()) report_crash(exit_code_of_abort, "SIGABRT", {&here});
  if (previous_abort_handler == SIG_DFL) std::abort();
  release_report_lock();  // the previous handler may recover, and need not return
  if (previous_abort_handler != SIG_IGN) previous_abort_handler(number);
}

}  // namespace

// The only way to learn which handler is installed is to replace it. If our handler was installed
// earlier and never removed, the replaced handler may call ours. In that case the replaced handler
// is put back, because otherwise the two handlers could call each other for ever.
void install_handlers() {
  start_step_thread();
  const LPTOP_LEVEL_EXCEPTION_FILTER filter = ::SetUnhandledExceptionFilter(on_unhandled_exception);
  if (filter_is_in_chain && filter != nullptr) {
    ::SetUnhandledExceptionFilter(filter);
  } else {
    previous_filter = filter;
  }
  const abort_handler handler = std::signal(SIGABRT, on_abort);
  if (abort_handler_is_in_chain && handler != SIG_DFL) {
    std::signal(SIGABRT, handler);
  } else {
    previous_abort_handler = handler;
  }
  filter_is_in_chain = abort_handler_is_in_chain = true;
}

void remove_handlers() {
  const LPTOP_LEVEL_EXCEPTION_FILTER filter = ::SetUnhandledExceptionFilter(previous_filter);
  filter_is_in_chain = filter != on_unhandled_exception;
  if (filter_is_in_chain) ::SetUnhandledExceptionFilter(filter);
  const abort_handler handler = std::signal(SIGABRT, previous_abort_handler);
  abort_handler_is_in_chain = handler != on_abort;
  if (abort_handler_is_in_chain) std::signal(SIGABRT, handler);
  stop_step_thread();
}

void on_terminate() {
  abandon_guarded_step();
  CONTEXT here{};
  ::RtlCaptureContext(&here);
  report_and_terminate(exit_code_of_abort, {&here});
}

}  // namespace logchute::crash

// Windows has no separate stack for signal handlers. Instead, this reserves the end of the thread's
// own stack, so that the crash handlers can run after a stack overflow. The reservation cannot be
// undone.
std::shared_ptr<void> logchute::detail::share_signal_stack() {
  ULONG size = 64 * KiB;
  ::SetThreadStackGuarantee(&size);
  return nullptr;
}
