// Implements threads.h on Linux and macOS.
#include <pthread.h>

#include <cstdlib>

#include "shared/platform/posix.h"
#include "shared/platform/threads.h"

namespace logchute::platform {

std::thread start_quiet_thread(std::function<void()> body) {
  const signals_blocked inherited;
  return std::thread(std::move(body));
}

void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  ::pthread_atfork(before, in_parent, in_child);
}

bool call_at_thread_end(void* value) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static pthread_key_t key;
  static std::atomic<bool> has_key = false;
  ::pthread_once(&once, [] {
    has_key = ::pthread_key_create(&key, thread_is_ending) == 0;
    // Delete the key when this library is unloaded, so that no thread calls unloaded code as it
    // ends. An atexit handler runs when its library is unloaded, as well as at exit.
    std::atexit([] {
      if (has_key.exchange(false)) ::pthread_key_delete(key);
    });
  });
  return has_key && ::pthread_setspecific(key, value) == 0;
}

}  // namespace logchute::platform
