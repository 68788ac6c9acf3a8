// Gathers a crash report in steps, and logs it to each registered sink. Each step may crash or
// hang, since the process is damaged. The report then goes on without that step's result.
#include "crash_handler/reporter.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <thread>
#include <utility>
#include <vector>

#include "crash_handler/exception_text.h"
#include "logchute/detail/crash_registration.h"
#include "logchute/detail/log_writer.h"
#include "shared/platform/platform.h"

namespace logchute::crash {
namespace {

// The report lock lets only one thread at a time report a crash. This variable names the lock's
// holder: its pid in the high half, and its thread id in the low half. It is 0 while the lock is
// free.
constinit std::atomic<std::uint64_t> lock_holder = 0;

// The report lock guards the next four variables. They have no destructors, since a crash may come
// during exit.
constinit std::vector<detail::log_writer*>* targets = nullptr;  // one for each registration
constinit std::atomic<std::terminate_handler> previous_terminate = nullptr;
constinit report current;  // static, because the stack may be nearly full
constinit record_text current_text;

bool run_step(std::string_view problem, function_ref<void()> step) {
  const bool finished = run_guarded(step);
  if (!finished) current.problems << "\n  (" << problem << ")";
  return finished;
}

void write_to(detail::log_writer* target, std::uint32_t code) {
  if (target != nullptr) return target->write_crash(current.thread, code, current_text);
  platform::print_error(current_text);
  platform::print_error("\n");
}

void finish_report(std::uint32_t code, const stack_start& start) {
  current.thread = thread_id();
  find_thread_name(current.thread_name);
  run_step("the rest of the stack could not be read", [&] { walk_stack(start, current.stack); });
  run_step("some modules could not be looked up", [] {
    for (stack_frame& each : current.stack.frames()) find_module(each.address, each.module);
  });
  run_step("some functions could not be looked up", [] {
    for (stack_frame& each : current.stack.frames()) find_function(each.address, each.function);
  });
  current.print(current_text);

  for (auto each = targets->begin(); each != targets->end(); ++each) {
    if (std::find(targets->begin(), each, *each) != each) continue;
    std::atomic<bool> started = false;
    run_guarded([&] {
      started = true;
      write_to(*each, code);
    });
    if (!started) write_to(*each, code);
  }
}

// Logs the current exception. Returns false if the exception's own code crashed or hung.
bool report_exception(std::uint32_t code, const stack_start& start) {
  if (targets == nullptr) return true;
  current.clear();
  const std::exception_ptr thrown = std::current_exception();
  const bool described = run_step("the exception could not be read",
                                  [&] { describe_exception(thrown, current.cause); });
  current.cause << ",";
  finish_report(code, start);
  return described;
}

// Holds the report lock during crash_registration's constructor and destructor. A crashing thread
// may call them while it has the lock already. In that case, this class does not release the lock.
class scoped_report_lock {
 public:
  scoped_report_lock() = default;
  scoped_report_lock(const scoped_report_lock&) = delete;
  scoped_report_lock& operator=(const scoped_report_lock&) = delete;
  ~scoped_report_lock() {
    if (taken_) release_report_lock();
  }

 private:
  const bool taken_ = take_report_lock();
};

}  // namespace

bool take_report_lock() {
  using clock = std::chrono::steady_clock;
  const std::uint64_t process = platform::process_id();
  const std::uint64_t own = process << 32 | static_cast<std::uint32_t>(thread_id());
  for (const auto deadline = clock::now() + 6 * step_time_limit;;) {
    std::uint64_t holder = lock_holder.load();
    if (holder == own) return false;
    const bool is_free = holder >> 32 != process || clock::now() > deadline;
    if (is_free && lock_holder.compare_exchange_strong(holder, own)) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void release_report_lock() { lock_holder = 0; }

void report_crash(std::uint32_t code, std::string_view cause, const stack_start& start) {
  if (targets == nullptr) return;
  current.clear();
  current.cause << cause;
  finish_report(code, start);
}

void report_and_terminate(std::uint32_t code, const stack_start& start) {
  // The previous terminate handler usually calls the exception's what(), as report_exception()
  // does. So skip that handler if what() has just crashed or hung.
  const bool is_safe_to_go_on = take_report_lock() && report_exception(code, start);
  const std::terminate_handler previous = previous_terminate;
  if (is_safe_to_go_on && previous != nullptr) previous();
  std::abort();
}

}  // namespace logchute::crash

namespace logchute::detail {

crash_registration::crash_registration(log_writer* target) : target_(target) {
  using namespace crash;
  const scoped_report_lock lock;
  if (targets != nullptr) {
    targets->push_back(target);
    return;
  }
  targets = new std::vector{target};
  install_handlers();
  const std::terminate_handler before = std::set_terminate(on_terminate);
  if (before != on_terminate) previous_terminate = before;
}

crash_registration::~crash_registration() {
  using namespace crash;
  const scoped_report_lock lock;
  targets->erase(std::ranges::find(*targets, target_));
  if (!targets->empty()) return;
  delete std::exchange(targets, nullptr);
  if (std::get_terminate() == on_terminate) std::set_terminate(previous_terminate);
  remove_handlers();
}

}  // namespace logchute::detail
