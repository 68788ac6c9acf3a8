// The macOS parts of platform.h. They need macOS 14.4 or later.
#include <sys/sysctl.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>

#include "shared/platform/posix.h"
#include "shared/platform/robust_lock.h"
#include "shared/util/errno_keeper.h"
#include "shared/util/hash.h"

// From <os/os_sync_wait_on_address.h>, which cross-compilers lack.
extern "C" {
int os_sync_wait_on_address_with_timeout(void* address, std::uint64_t value, std::size_t size,
                                         std::uint32_t flags, std::uint32_t clock,
                                         std::uint64_t timeout_ns);
int os_sync_wake_by_address_any(void* address, std::size_t size, std::uint32_t flags);
}

namespace logchute::platform {
namespace {

constexpr std::uint32_t between_processes = 1;  // the value of both OS_SYNC_*_SHARED flags
constexpr std::uint32_t absolute_time = 32;     // OS_CLOCK_MACH_ABSOLUTE_TIME

}  // namespace

wakeup_event::wakeup_event(std::atomic<std::uint32_t>& word, std::uint64_t) : word_(word) {}
wakeup_event::~wakeup_event() = default;

void wakeup_event::notify() const {
  const errno_keeper keeper;  // the call below sets errno if nobody is waiting
  word_.fetch_add(1, std::memory_order_release);
  ::os_sync_wake_by_address_any(&word_, sizeof word_, between_processes);
}

void wakeup_event::wait(std::uint32_t seen, std::chrono::nanoseconds timeout) const {
  if (timeout.count() <= 0) return;
  ::os_sync_wait_on_address_with_timeout(&word_, seen, sizeof word_, between_processes,
                                         absolute_time, timeout.count());
}

// Queues go in a folder that is private to the user. The temporary folder is not used, because
// macOS cleans that folder every few days.
std::string queue_path_prefix() {
  char folder[PATH_MAX];
  if (::confstr(_CS_DARWIN_USER_DIR, folder, sizeof folder) == 0) {
    fail("cannot find this user's folder for queues; name the queue by a path");
  }
  return std::string(folder) + "logchute-";
}

const robust_thread& this_robust_thread() {
  static constexpr robust_thread none;
  return none;
}

void hide_from_thread_sanitizer(const void*, std::size_t) {}

std::string process_name() { return ::getprogname(); }

bool started_with_privileges() { return ::issetugid() != 0; }

std::uint16_t pid_namespace() { return 0; }
std::uint32_t process_start_time() { return 0; }
void on_exit(void (*handler)()) { std::atexit(handler); }

std::optional<std::uint64_t> memory_limit() { return {}; }
std::optional<std::uint64_t> shared_memory_charged() { return {}; }

std::uint64_t boot_id() {
  char uuid[64] = {};
  std::size_t size = sizeof uuid - 1;
  ::sysctlbyname("kern.bootsessionuuid", uuid, &size, nullptr, 0);
  return hash(uuid);
}

void close_descriptors_from(int first) {
  for (int fd = first, limit = ::getdtablesize(); fd < limit; ++fd) ::close(fd);
}

}  // namespace logchute::platform
