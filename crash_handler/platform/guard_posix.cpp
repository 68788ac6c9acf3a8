// Implements run_guarded() on POSIX systems. That function runs one step of a crash report. If the
// step crashes or hangs, a signal handler jumps out of the step. This needs no extra thread, so it
// works in a forked child too.
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <csetjmp>

#include "crash_handler/platform/posix.h"

namespace logchute::crash {
namespace {

struct {
  std::atomic<std::size_t> thread = 0;  // the id of the thread that is running a step, or 0
  pthread_t handle{};
  std::chrono::steady_clock::time_point deadline;
  sigjmp_buf way_out{};
} constinit guarded_step;

// The application's own alarms arrive here too, so check the deadline. alarm() may interrupt any
// thread, so pass the signal on to the thread that runs the step.
void on_alarm(int) {
  if (guarded_step.thread == 0 || std::chrono::steady_clock::now() < guarded_step.deadline) return;
  abandon_guarded_step();
  ::pthread_kill(guarded_step.handle, SIGALRM);
}

// While a watchdog exists, this thread gets SIGALRM when the time for a step is over.
class watchdog {
 public:
  watchdog() {
    guarded_step.handle = ::pthread_self();
    guarded_step.deadline = std::chrono::steady_clock::now() + step_time_limit;
    struct sigaction action {};
    action.sa_handler = on_alarm;
    action.sa_flags = SA_RESTART;
    ::sigaction(SIGALRM, &action, &action_before_);
    has_thread_timer_ = start_thread_timer(step_time_limit);
    if (!has_thread_timer_) alarm_before_ = ::alarm(step_time_limit.count() + 1);

    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGALRM);
    for (const int number : fatal_signals) sigaddset(&wanted, number);
    ::pthread_sigmask(SIG_UNBLOCK, &wanted, &mask_before_);
  }
  watchdog(const watchdog&) = delete;
  watchdog& operator=(const watchdog&) = delete;

  ~watchdog() {
    if (has_thread_timer_) {
      stop_thread_timer();
    } else {
      ::alarm(alarm_before_);
    }
    ::pthread_sigmask(SIG_SETMASK, &mask_before_, nullptr);
    ::sigaction(SIGALRM, &action_before_, nullptr);
  }

 private:
  struct sigaction action_before_ {};
  sigset_t mask_before_{};
  bool has_thread_timer_ = false;
  unsigned alarm_before_ = 0;
};

}  // namespace

void abandon_guarded_step() {
  if (guarded_step.thread != thread_id()) return;
  guarded_step.thread = 0;
  siglongjmp(guarded_step.way_out, 1);
}

bool run_guarded(function_ref<void()> step) {
  const watchdog timer;
  if (sigsetjmp(guarded_step.way_out, 1) != 0) return false;
  guarded_step.thread = thread_id();
  step();
  guarded_step.thread = 0;
  return true;
}

}  // namespace logchute::crash
