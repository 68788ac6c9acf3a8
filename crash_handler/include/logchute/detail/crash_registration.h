// The interface to the compiled part of the crash handler. It uses no spdlog or Abseil types.
#pragma once

#include <memory>

namespace logchute::detail {

class log_writer;

// While this object exists, crashes are logged to `target`, or to standard error if that is null.
class crash_registration {
 public:
  explicit crash_registration(log_writer* target);
  crash_registration(const crash_registration&) = delete;
  crash_registration& operator=(const crash_registration&) = delete;
  ~crash_registration();

 private:
  log_writer* target_;
};

// Gives this thread an alternate stack for signal handlers. The stack lasts as long as any pointer
// that this function has returned for it.
std::shared_ptr<void> share_signal_stack();

}  // namespace logchute::detail
