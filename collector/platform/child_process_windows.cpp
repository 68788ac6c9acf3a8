// Starts and controls the child process of `logchute run` on Windows.
#include "collector/platform/child_process.h"
#include "collector/platform/windows_launch.h"
#include "collector/platform/windows_service.h"
#include "shared/platform/win32.h"
#include "shared/util/paths.h"

namespace logchute::platform {
namespace {

// cmd.exe runs batch files, and no quoting stops it from reading some characters as commands. So
// arguments with those characters are refused.
void refuse_unsafe_batch(const std::vector<std::string>& command) {
  std::wstring name = long_path(command[0]);  // long_path() drops trailing dots and spaces
  ::CharLowerW(name.data());
  if (!name.ends_with(L".bat") && !name.ends_with(L".cmd")) return;
  for (const std::string& word : command) {
    if (word.find_first_of("\"%!^&|<>\r\n") == std::string::npos) continue;
    throw spawn_error("cannot run " + command[0] + ": a batch file would take \"" + word +
                          "\" for commands; pass it in a variable, or run `cmd /c` yourself",
                      126);
  }
}

}  // namespace

child_process::child_process(const std::vector<std::string>& command, const std::string& variable,
                             const std::string& value, const std::optional<child_streams>& streams)
    : name_(to_utf8(to_path(command[0]).stem())) {
  refuse_unsafe_batch(command);
  std::wstring line = command_line(command);
  std::wstring settings = environment_with({variable + '=' + value});
  STARTUPINFOW startup{};
  startup.cb = sizeof startup;
  startup.dwFlags = STARTF_USESTDHANDLES;
  startup.hStdInput = ::GetStdHandle(STD_INPUT_HANDLE);
  startup.hStdOutput = streams ? as_handle(streams->output) : ::GetStdHandle(STD_OUTPUT_HANDLE);
  startup.hStdError = streams ? as_handle(streams->errors) : ::GetStdHandle(STD_ERROR_HANDLE);
  for (const HANDLE stream : {startup.hStdInput, startup.hStdOutput, startup.hStdError}) {
    ::SetHandleInformation(stream, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  }
  PROCESS_INFORMATION started{};
  if (!::CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, CREATE_UNICODE_ENVIRONMENT,
                        settings.data(), nullptr, &startup, &started)) {
    const DWORD code = ::GetLastError();
    throw spawn_error("cannot run " + command[0] + ": " + words_for(code),
                      means_absent(code) ? 127 : 126);
  }
  ::CloseHandle(started.hThread);
  id_ = started.dwProcessId;
  handle_ = as_number(started.hProcess);  // kept open, so that the process id is not reused
  const WAITORTIMERCALLBACK on_end = [](void*, BOOLEAN) { keep_request({}); };
  HANDLE wait = nullptr;
  ::RegisterWaitForSingleObject(&wait, started.hProcess, on_end, nullptr, INFINITE,
                                WT_EXECUTEONLYONCE);
}

// Windows has no signals for an ordinary program. So a request to stop terminates the child, unless
// the console has already sent it the event, or it listens for logchute's requests.
void child_process::forward(const received_request& received) {
  const HANDLE child = as_handle(handle_);
  const request_kind what = received.what;
  if (what == request_kind::other || received.to_whole_group || end_) return;
  if (send_request(id_, what)) return;
  if (what != request_kind::hang_up)
    ::TerminateProcess(child, what == request_kind::interrupt ? 130 : 143);
}

std::optional<process_end> child_process::poll() {
  if (DWORD code = 0; !end_ && ::WaitForSingleObject(as_handle(handle_), 0) == WAIT_OBJECT_0 &&
                      ::GetExitCodeProcess(as_handle(handle_), &code)) {
    end_ = process_end{.exit_code = static_cast<int>(code)};
  }
  return end_;
}

}  // namespace logchute::platform
