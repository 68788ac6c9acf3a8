// Implements run_guarded(), which runs one step of a crash report and gives up if the step crashes
// or hangs. Windows has no signal that could interrupt a waiting thread, so another thread runs
// each step. If a step fails, that thread is left suspended, and a new thread is started.
#include "crash_handler/platform/guard_windows.h"

#include <atomic>

#include "crash_handler/platform/system.h"
#include "shared/platform/win32.h"

namespace logchute::crash {
namespace {

struct {
  HANDLE thread = nullptr;
  std::atomic<DWORD> id = 0;
  std::atomic<bool> is_running = false;
  HANDLE has_work = nullptr;
  HANDLE has_ended = nullptr;
  std::atomic<const function_ref<void()>*> step = nullptr;  // null asks the thread to end
  std::atomic<bool> finished = false;
} constinit runner;

DWORD WINAPI run_steps(void* has_work) {
  runner.is_running = true;
  while (::WaitForSingleObject(has_work, INFINITE) == WAIT_OBJECT_0 && runner.step != nullptr) {
    (*runner.step)();
    runner.finished = true;
    ::SetEvent(runner.has_ended);
  }
  return 0;
}

void forget_step_thread() {
  for (HANDLE* each : {&runner.thread, &runner.has_work, &runner.has_ended}) {
    if (*each != nullptr) ::CloseHandle(*each);
    *each = nullptr;
  }
  runner.id = 0;
  runner.is_running = false;
}

}  // namespace

void start_step_thread() {
  if (runner.thread != nullptr) return;
  runner.has_work = ::CreateEventW(nullptr, FALSE, FALSE, nullptr);
  runner.has_ended = ::CreateEventW(nullptr, FALSE, FALSE, nullptr);
  DWORD id = 0;
  runner.thread = ::CreateThread(nullptr, 0, run_steps, runner.has_work, 0, &id);
  runner.id = id;
  if (runner.thread == nullptr) return forget_step_thread();
  // The wait has a limit, since no thread can start while a DLL is being loaded.
  const ULONGLONG deadline = ::GetTickCount64() + 1000;
  while (!runner.is_running && ::GetTickCount64() < deadline) ::Sleep(1);
}

void stop_step_thread() {
  if (runner.thread == nullptr) return;
  runner.step = nullptr;
  ::SetEvent(runner.has_work);
  // The wait has a limit, since no thread can end while a DLL is being unloaded.
  ::WaitForSingleObject(runner.thread, 1000);
  forget_step_thread();
}

void abandon_guarded_step() {
  if (::GetCurrentThreadId() != runner.id) return;
  ::SetEvent(runner.has_ended);
  ::Sleep(INFINITE);
}

bool run_guarded(function_ref<void()> step) {
  start_step_thread();
  if (runner.thread == nullptr) return false;
  runner.step = &step;
  runner.finished = false;
  ::SetEvent(runner.has_work);
  const DWORD waited =
      ::WaitForSingleObject(runner.has_ended, platform::to_timeout(step_time_limit));
  if (waited == WAIT_OBJECT_0 && runner.finished) return true;
  ::SuspendThread(runner.thread);
  forget_step_thread();
  return false;
}

}  // namespace logchute::crash
