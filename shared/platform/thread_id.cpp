#include "shared/platform/thread_id.h"

#include <cstdint>

#ifdef _WIN32
#include "shared/platform/win32.h"
#elif defined(__APPLE__)
#include <pthread.h>
#else
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace logchute::platform {

std::size_t thread_id() {
#ifdef _WIN32
  return ::GetCurrentThreadId();
#elif defined(__APPLE__)
  std::uint64_t id = 0;
  ::pthread_threadid_np(nullptr, &id);
  return id;
#else
  return static_cast<std::size_t>(::syscall(SYS_gettid));
#endif
}

}  // namespace logchute::platform
