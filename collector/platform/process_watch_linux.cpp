// Finds out how a process ended on Linux. /proc has the exit status until the parent has called
// wait() for the process. After that, a pidfd has the status, but only from Linux 6.15 on.
#include <absl/strings/str_split.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "collector/platform/posix_helpers.h"
#include "collector/platform/process_watch.h"
#include "shared/util/number.h"

namespace logchute::platform {
namespace {

// The fields of /proc/PID/stat that tell whether a process is ending, and how.
struct proc_status {
  std::uint64_t start_time;
  bool is_exiting;
  std::optional<int> wait_status;
};

std::optional<proc_status> read_proc_status(std::uint32_t pid) {
  // After `unshare --pid`, /proc may still show the processes of the outer namespace.
  std::error_code ignored;
  if (std::filesystem::read_symlink("/proc/self", ignored) != std::to_string(::getpid())) return {};
  std::string line;
  std::getline(std::ifstream("/proc/" + std::to_string(pid) + "/stat"), line, '\0');
  // The second field is a name in brackets, which may hold any character.
  const std::vector<std::string> fields =
      absl::StrSplit(line.substr(line.rfind(')') + 1), absl::ByAnyChar(" \n"), absl::SkipEmpty());
  const auto field = [&](std::size_t number) { return to_number(fields[number - 3]).value_or(0); };
  constexpr std::size_t flags = 9, start_time = 22, is_waiting = 35, exit_code = 52;
  if (fields.size() < exit_code - 2) return {};
  constexpr std::uint64_t pf_exiting = 4;
  proc_status found{field(start_time), (field(flags) & pf_exiting) != 0, {}};

  // If we lack the permission to trace the process, both of these fields read as 0.
  if (fields[0] == "Z" && (field(exit_code) != 0 || field(is_waiting) != 0)) {
    found.wait_status = static_cast<int>(field(exit_code));
  }
  return found;
}

// The first version of the kernel's struct pidfd_info, which older headers lack.
struct pidfd_answer {
  static constexpr std::uint64_t has_exit = 1 << 3;
  std::uint64_t mask = has_exit;
  std::uint64_t cgroup = 0;
  std::uint32_t ids[11]{};
  std::int32_t wait_status = 0;
};
static_assert(sizeof(pidfd_answer) == 64);

process_state ask_kernel(std::uint32_t pid, int pidfd, const std::optional<proc_status>& at_start) {
  using phase = process_state::phase;
  const std::optional<proc_status> now = read_proc_status(pid);
  if (now && at_start && now->start_time == at_start->start_time) {
    if (now->wait_status) return {phase::ended, end_from(*now->wait_status)};
    return {now->is_exiting ? phase::unclear : phase::running, {}};
  }
  // The process may still exist, because /proc can hide other users' processes. So ask the pidfd.
  const bool exists = ::syscall(SYS_pidfd_send_signal, pidfd, 0, nullptr, 0) == 0 || errno == EPERM;
  pidfd_answer info;
  if (::ioctl(pidfd, _IOWR(0xff, 11, pidfd_answer), &info) == 0 &&
      (info.mask & pidfd_answer::has_exit) != 0) {
    return {phase::ended, end_from(info.wait_status)};
  }
  return {exists ? phase::unclear : phase::ended, {}};
}

}  // namespace

process_watch watch_process(std::uint32_t pid) {
  const auto pidfd =
      std::make_shared<unique_descriptor>(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
  return [=, at_start = read_proc_status(pid)] { return ask_kernel(pid, pidfd->get(), at_start); };
}

}  // namespace logchute::platform
