// The handler for fatal signals. It logs the crash, and then lets the signal have the effect that
// it would have had without this handler.
#include <pthread.h>
#include <sys/ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>

#include "crash_handler/platform/signal_text_posix.h"
#include "crash_handler/reporter.h"
#include "shared/util/errno_keeper.h"

namespace logchute::crash {
namespace {

struct signal_slot {
  struct sigaction previous {};
  bool in_chain = false;  // our handler is installed, or a handler installed later may call it
};
constinit std::array<signal_slot, fatal_signals.size()> signal_slots;

signal_slot& slot_of(int number) {
  return signal_slots[std::ranges::find(fatal_signals, number) - fatal_signals.begin()];
}

bool is_function(const struct sigaction& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

// The last signal that was reported. Use it only after take_report_lock() has succeeded.
struct {
  std::size_t thread = 0;
  int number = 0;
  std::uintptr_t instruction = 0;
  const void* address = nullptr;
} constinit last_reported;

// Whether this signal is only a result of the last reported signal. After a report, we call the
// handler that was installed before ours. That handler causes a second signal if it calls abort(),
// or if it returns to an instruction that faults again.
bool follows_from_last(int number, const siginfo_t& details, const ucontext_t* context) {
  if (context == nullptr || last_reported.thread != thread_id()) return false;
  if (sigismember(&context->uc_sigmask, last_reported.number) == 1) return true;
  return !was_sent(details) && number == last_reported.number &&
         details.si_addr == last_reported.address &&
         registers_of(context).instruction == last_reported.instruction;
}

// Whether the program called an address that holds no code, such as a null function pointer.
bool is_call_to_no_code(int number, const siginfo_t& details, const registers& at) {
  return number == SIGSEGV && (details.si_code == SEGV_MAPERR || details.si_code == SEGV_ACCERR) &&
         reinterpret_cast<std::uintptr_t>(details.si_addr) == at.instruction;
}

void report_signal(int number, const siginfo_t& details, ucontext_t* context) {
  if (follows_from_last(number, details, context)) return;
  const registers at = context != nullptr ? registers_of(context) : registers{};
  last_reported = {thread_id(), number, at.instruction, details.si_addr};
  const name_text cause = describe_signal(number, details, at);

  stack_start start{context};
  if (context != nullptr && is_call_to_no_code(number, details, at)) {
    run_guarded([&] {
      if (step_back_to_call(context)) start.jumped_to = at.instruction;
    });
  }
  report_crash(static_cast<std::uint32_t>(number), cause, start);
  if (start.jumped_to) undo_step_back(context, at);
}

void set_default_action(int number) {
  struct sigaction action {};
  action.sa_handler = SIG_DFL;
  ::sigaction(number, &action, nullptr);
}

// Calls the handler that was installed before ours, with the signal mask and flags it asked for.
void call_previous(const struct sigaction& previous, int number, siginfo_t* details,
                   ucontext_t* context) {
  if ((previous.sa_flags & SA_RESETHAND) != 0) set_default_action(number);
  if (context != nullptr) {
    sigset_t mask = context->uc_sigmask;
    if ((previous.sa_flags & SA_NODEFER) == 0) sigaddset(&mask, number);
    for (int other = 1; other < NSIG; ++other) {
      if (sigismember(&previous.sa_mask, other) == 1) sigaddset(&mask, other);
    }
    ::pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  }
  if ((previous.sa_flags & SA_SIGINFO) != 0) {
    previous.sa_sigaction(number, details, context);
  } else {
    previous.sa_handler(number);
  }
}

// Blocks the signal and sends it again, so that it ends the process once our handler has returned.
// The core dump then has the registers of the fault, and none of our frames.
void die_on_return(int number, const siginfo_t& details) {
  sigset_t own;
  sigemptyset(&own);
  sigaddset(&own, number);
  ::pthread_sigmask(SIG_BLOCK, &own, nullptr);
  set_default_action(number);
  send_again(number, details);
}

// A handler that was installed after ours may call this with null for the details and the context.
void on_fatal_signal(int number, siginfo_t* given, void* any_context) {
  abandon_guarded_step();
  const errno_keeper keeper;
  const siginfo_t details = given != nullptr ? *given : siginfo_t{};
  auto* const context = static_cast<ucontext_t*>(any_context);
  const struct sigaction previous = slot_of(number).previous;
  // SIG_IGN applies only to a signal that a process has sent, since a fault cannot be ignored.
  // abort() ends the process after we return, even if SIGABRT is ignored. So a SIGABRT from this
  // process is still reported.
  const bool ignored = previous.sa_handler == SIG_IGN && was_sent(details);
  if (ignored && (number != SIGABRT || details.si_pid != ::getpid())) return;

  if (take_report_lock()) report_signal(number, details, context);
  if (!ignored && !is_function(previous)) return die_on_return(number, details);
  release_report_lock();  // the previous handler may recover, and need not return
  if (!ignored) call_previous(previous, number, given, context);
}

struct sigaction action_of(int number) {
  struct sigaction action {};
  ::sigaction(number, nullptr, &action);
  return action;
}

}  // namespace

void install_handlers() {
  // The unwinder sets itself up at its first use, which may allocate memory.
  ::_Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_NO_REASON; }, nullptr);

  struct sigaction ours {};
  ours.sa_sigaction = on_fatal_signal;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  sigfillset(&ours.sa_mask);
  for (const int number : fatal_signals) {
    signal_slot& slot = slot_of(number);
    const struct sigaction now = action_of(number);
    // Do not install our handler over a handler that calls ours, or the two would call each other.
    if (slot.in_chain && is_function(now)) continue;
    slot = {now, true};
    ::sigaction(number, &ours, nullptr);
  }
}

void remove_handlers() {
  for (const int number : fatal_signals) {
    if (action_of(number).sa_sigaction != on_fatal_signal) continue;
    ::sigaction(number, &slot_of(number).previous, nullptr);
    slot_of(number).in_chain = false;
  }
}

void on_terminate() {
  report_and_terminate(
      SIGABRT, {.return_address = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0))});
}

}  // namespace logchute::crash
