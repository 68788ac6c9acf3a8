// A thread's second stack, on which the signal handler runs even if the normal stack is full.
#include <sys/mman.h>

#include "crash_handler/platform/posix.h"
#include "logchute/detail/crash_registration.h"
#include "shared/platform/posix.h"

namespace logchute::detail {
namespace {

class alternate_stack {
 public:
  // A crash report needs far less stack, but the signal handler that was installed before ours runs
  // on this stack too. Unused pages cost no memory.
  static constexpr std::size_t size = 256 * KiB;

  alternate_stack()
      : mapped_(::mmap(nullptr, guard_size_ + size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (mapped_ == MAP_FAILED) platform::fail("cannot make a signal stack");
    ::mprotect(mapped_, guard_size_, PROT_NONE);
    stack_t ours{};
    ours.ss_sp = start();
    ours.ss_size = size;
    if (::sigaltstack(&ours, &before_) == 0) return;
    const int code = errno;
    ::munmap(mapped_, guard_size_ + size);
    platform::fail("cannot make a signal stack", code);
  }
  alternate_stack(const alternate_stack&) = delete;
  alternate_stack& operator=(const alternate_stack&) = delete;

  // The memory stays mapped if the system may still use it: when another thread runs this
  // destructor, or when a later signal stack has replaced ours.
  ~alternate_stack() {
    stack_t now{};
    ::sigaltstack(nullptr, &now);
    // macOS checks the size even when the stack is being disabled.
    if ((before_.ss_flags & SS_DISABLE) != 0) before_.ss_size = size;
    if (now.ss_sp == start() && ::sigaltstack(&before_, nullptr) == 0) {
      ::munmap(mapped_, guard_size_ + size);
    }
  }

 private:
  [[nodiscard]] void* start() const { return static_cast<char*>(mapped_) + guard_size_; }

  const std::size_t guard_size_ = platform::page_size();
  void* const mapped_;
  stack_t before_{};
};

}  // namespace

std::shared_ptr<void> share_signal_stack() {
  thread_local std::weak_ptr<void> own;
  if (std::shared_ptr<void> existing = own.lock()) return existing;
  stack_t now{};
  ::sigaltstack(nullptr, &now);
  if ((now.ss_flags & SS_DISABLE) == 0 && now.ss_size >= alternate_stack::size) return nullptr;
  const auto made = std::make_shared<alternate_stack>();
  own = made;
  return made;
}

}  // namespace logchute::detail
