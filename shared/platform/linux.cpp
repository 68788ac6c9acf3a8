// The Linux parts of platform.h: futexes, cgroups and information about the process.
#include <linux/futex.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fstream>

#include "shared/platform/posix.h"
#include "shared/platform/robust_lock.h"
#include "shared/util/errno_keeper.h"
#include "shared/util/hash.h"

// ThreadSanitizer's runtime defines this function. Without the sanitizer, its address is null.
extern "C" [[gnu::weak, gnu::visibility("default")]] void AnnotateBenignRaceSized(
    const char* file, int line, const volatile void* memory, std::size_t size, const char* reason);

namespace logchute::platform {
namespace {

std::string first_line(const std::string& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

struct memory_group {
  std::string folder;
  bool unified;  // version 2 of cgroups
  std::uint64_t limit;
};

std::optional<memory_group> tightest_memory_group() {
  std::optional<memory_group> tightest;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    // The limit of every parent cgroup applies too. In a container, the root cgroup may be the only
    // one in the path that is visible.
    for (std::string group = line.substr(line.find(':', line.find(':') + 1) + 1) + '/';
         !group.empty(); group.erase(group.find_last_of('/', group.size() - 2) + 1)) {
      const std::string folder = (unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory") + group;
      const std::string text =
          first_line(folder + (unified ? "memory.max" : "memory.limit_in_bytes"));
      const std::uint64_t bytes = std::strtoull(text.c_str(), nullptr, 10);
      if (bytes != 0 && (!tightest || bytes < tightest->limit)) {
        tightest = memory_group{folder, unified, bytes};
      }
      if (group.size() == 1) break;
    }
  }
  return tightest;
}

}  // namespace

wakeup_event::wakeup_event(std::atomic<std::uint32_t>& word, std::uint64_t) : word_(word) {}
wakeup_event::~wakeup_event() = default;

void wakeup_event::notify() const {
  word_.fetch_add(1, std::memory_order_release);
  ::syscall(SYS_futex, &word_, FUTEX_WAKE, 1, nullptr, nullptr, 0);
}

void wakeup_event::wait(std::uint32_t seen, std::chrono::nanoseconds timeout) const {
  // The system call takes its timeout as two longs, whatever the width of time_t.
  const long relative[] = {static_cast<long>(timeout.count() / 1'000'000'000),
                           static_cast<long>(timeout.count() % 1'000'000'000)};
  ::syscall(SYS_futex, &word_, FUTEX_WAIT, seen, relative, nullptr, 0);
}

// Returns what this thread needs to hold a robust_lock: a lock that the kernel marks as abandoned
// if the thread dies. The C library gives the kernel a list of robust mutexes for each thread. We
// store our lock's address in that list's `list_op_pending` field. That is safe, because the
// library uses the field only during its own calls on a robust mutex.
const robust_thread& this_robust_thread() {
  static thread_local robust_thread self;
  static thread_local std::uint32_t forks_then = 0;
  const std::uint32_t forks_now = forks.load(std::memory_order_relaxed);
  if (self.id != 0 && forks_then == forks_now) return self;

  const errno_keeper keeper;
  forks_then = forks_now;
  self = {.id = static_cast<std::uint32_t>(::syscall(SYS_gettid))};
  robust_list_head* list = nullptr;
  if (std::size_t size = 0;
      ::syscall(SYS_get_robust_list, 0, &list, &size) == 0 && list != nullptr) {
    self.pending = reinterpret_cast<std::uintptr_t*>(&list->list_op_pending);
    self.offset = list->futex_offset;
  }
  return self;
}

void hide_from_thread_sanitizer([[maybe_unused]] const void* memory,
                                [[maybe_unused]] std::size_t size) {
#ifndef __SANITIZE_THREAD__
  if (AnnotateBenignRaceSized != nullptr) {
    AnnotateBenignRaceSized(__FILE__, __LINE__, memory, size, "a logchute queue");
  }
#endif
}

std::string queue_path_prefix() { return "/dev/shm/logchute-" + std::to_string(::geteuid()) + '-'; }

std::string process_name() { return program_invocation_short_name; }

bool started_with_privileges() { return ::getauxval(AT_SECURE) != 0; }

// The kernel gives namespaces the lowest free inode numbers, so 16 bits can tell them apart.
std::uint16_t pid_namespace() {
  struct stat found {};
  if (::stat("/proc/self/ns/pid", &found) != 0) return 0;
  return static_cast<std::uint16_t>(found.st_ino % UINT16_MAX + 1);
}

std::uint32_t process_start_time() {
  // The start time is field 22. Field 2 is a name in brackets, which may contain spaces.
  const std::string line = first_line("/proc/self/stat");
  std::size_t at = line.rfind(')');
  for (int field = 2; field < 22 && at != std::string::npos; ++field) at = line.find(' ', at + 1);
  return at == std::string::npos ? 0 : static_cast<std::uint32_t>(std::atoll(line.c_str() + at));
}

void on_exit(void (*handler)()) {
  std::atexit(handler);
  std::at_quick_exit(handler);
}

std::optional<std::uint64_t> memory_limit() {
  const auto group = tightest_memory_group();
  return group ? std::optional(group->limit) : std::nullopt;
}

std::optional<std::uint64_t> shared_memory_charged() {
  const auto group = tightest_memory_group();
  if (!group) return {};
  const std::string_view key = group->unified ? "shmem " : "total_shmem ";
  std::ifstream counts(group->folder + "memory.stat");
  for (std::string line; std::getline(counts, line);) {
    if (line.starts_with(key)) return std::strtoull(line.c_str() + key.size(), nullptr, 10);
  }
  return {};
}

std::uint64_t boot_id() { return hash(first_line("/proc/sys/kernel/random/boot_id")); }

void close_descriptors_from(int first) {
  constexpr long close_range = 436;  // Linux 5.9; the same number on every architecture
  if (::syscall(close_range, first, ~0U, 0) == 0) return;
  const long limit = ::sysconf(_SC_OPEN_MAX);
  for (int fd = first; fd < limit; ++fd) ::close(fd);
}

}  // namespace logchute::platform
