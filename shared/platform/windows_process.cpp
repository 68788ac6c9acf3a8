// Implements the process functions of platform.h on Windows.
#include <cstdio>
#include <ctime>

#include "shared/platform/robust_lock.h"
#include "shared/platform/win32.h"

namespace logchute::platform {
namespace {

// These two variables have no destructors, since an application may log from a static constructor
// or destructor.
SRWLOCK guard_lock = SRWLOCK_INIT;
thread_local unsigned guard_depth = 0;

}  // namespace

constinit std::atomic<std::uint32_t> forks = 0;

// Windows has no fork, so a fork_guard is only a recursive lock that the whole process shares.
fork_guard::fork_guard() {
  if (guard_depth++ == 0) ::AcquireSRWLockExclusive(&guard_lock);
}

fork_guard::~fork_guard() {
  if (--guard_depth == 0) ::ReleaseSRWLockExclusive(&guard_lock);
}

bool unless_forking(const std::function<void()>& work) {
  work();
  return true;
}

last_error_keeper::last_error_keeper() : saved_(::GetLastError()) {}
last_error_keeper::~last_error_keeper() { ::SetLastError(saved_); }

std::uint32_t process_id() { return ::GetCurrentProcessId(); }

// A Windows process never changes its user, so a constant is enough.
std::uint32_t effective_user() { return 0; }

std::string process_name() {
  const std::wstring path = read_text(
      [](wchar_t* into, DWORD room) { return ::GetModuleFileNameW(nullptr, into, room); });
  const std::wstring name = path.substr(path.find_last_of(L"\\/") + 1);
  return narrow(name.substr(0, name.rfind(L'.')));
}

// Windows has nothing like setuid. An elevated program and its children have only the rights that
// the user has granted to that program.
bool started_with_privileges() { return false; }

std::uint16_t pid_namespace() { return 0; }
std::uint32_t process_start_time() { return 0; }
std::string_view signal_name(int) { return {}; }
bool is_request_to_stop(int) { return false; }
void on_exit(void (*handler)()) { std::atexit(handler); }

std::string environment(const char* name) {
  const std::wstring wide = widen(name);
  return narrow(read_text([&](wchar_t* into, DWORD room) {
    return ::GetEnvironmentVariableW(wide.c_str(), into, room);
  }));
}

// A Windows job limits only committed memory, and a mapped file does not count as that.
std::optional<std::uint64_t> memory_limit() { return {}; }
std::optional<std::uint64_t> shared_memory_charged() { return {}; }

// Identifies this boot by the time when the system started, in steps of 4 s. Every reboot takes
// longer than that, so two boots get different values.
std::uint64_t boot_id() {
  using namespace std::chrono;
  const auto started = system_clock::now() - milliseconds(::GetTickCount64());
  return static_cast<std::uint64_t>(started.time_since_epoch() / 4s);
}

// This uses the C runtime, as spdlog does, so that both follow the TZ variable.
std::int32_t utc_offset(std::int64_t unix_seconds) {
  // Outside 1970 to 3000, the runtime calls its invalid parameter handler, which ends the process.
  constexpr std::int64_t year_3000 = 32'503'680'000;
  if (unix_seconds < 0 || unix_seconds > year_3000) return 0;
  const last_error_keeper keeper;
  const __time64_t time = unix_seconds;
  std::tm local{};
  if (::_localtime64_s(&local, &time) != 0) return 0;
  const __time64_t shown = ::_mkgmtime64(&local);
  return shown == -1 ? 0 : static_cast<std::int32_t>(shown - time);
}

const robust_thread& this_robust_thread() {
  static constexpr robust_thread none;
  return none;
}

void hide_from_thread_sanitizer(const void*, std::size_t) {}

void print_error(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

detached_process::detached_process(const std::vector<std::string>& command,
                                   const std::string& folder, const std::string& program) {
  const last_error_keeper keeper;
  HANDLE read_end = nullptr;
  HANDLE write_end = nullptr;
  if (!::CreatePipe(&read_end, &write_end, nullptr, 0)) fail("cannot start ", command.front());
  unique_handle reading(read_end);
  const unique_handle writing(write_end);
  ::SetHandleInformation(write_end, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);

  // Let the program inherit the pipe's write end, and no other handle.
  SIZE_T size = 0;
  ::InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<char> attributes(size);
  STARTUPINFOEXW startup{};
  startup.StartupInfo.cb = sizeof startup;
  startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;      // standard input and output stay null
  startup.StartupInfo.dwFlags |= STARTF_FORCEOFFFEEDBACK;  // no busy cursor for a GUI program
  startup.StartupInfo.hStdError = write_end;
  startup.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(attributes.data());
  if (!::InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size) ||
      !::UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                   &write_end, sizeof(HANDLE), nullptr, nullptr)) {
    fail("cannot start ", command.front());
  }

  std::wstring line = command_line(command);
  const std::wstring file = widen(program);
  const std::wstring start_in = widen(folder);
  PROCESS_INFORMATION started{};
  const auto start = [&](DWORD flags) {
    return ::CreateProcessW(file.empty() ? nullptr : file.c_str(), line.data(), nullptr, nullptr,
                            TRUE, flags | DETACHED_PROCESS | EXTENDED_STARTUPINFO_PRESENT, nullptr,
                            identify(folder) ? start_in.c_str() : nullptr, &startup.StartupInfo,
                            &started) != 0;
  };
  // A Windows job may kill the child together with this process, so try to start the child outside
  // the job. Some jobs forbid that.
  const bool running = start(CREATE_BREAKAWAY_FROM_JOB) || start(0);
  const DWORD code = ::GetLastError();
  ::DeleteProcThreadAttributeList(startup.lpAttributeList);
  if (!running) fail("cannot start ", command.front(), code);
  ::CloseHandle(started.hThread);
  ::CloseHandle(started.hProcess);
  pipe_ = as_number(reading.release());
}

detached_process::~detached_process() { ::CloseHandle(as_handle(pipe_)); }

bool detached_process::read_errors(std::string& into) {
  const last_error_keeper keeper;
  char piece[1024];
  DWORD size = 0;
  if (!::PeekNamedPipe(as_handle(pipe_), nullptr, 0, nullptr, &size, nullptr)) return false;
  if (size != 0 && ::ReadFile(as_handle(pipe_), piece, sizeof piece, &size, nullptr)) {
    into.append(piece, size);
  }
  return true;
}

}  // namespace logchute::platform
