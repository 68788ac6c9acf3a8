// Starting as a program or as a service, and talking to the service control manager.
#include "shared/platform/win32.h"
// This header must be included after windows.h.
#include <winsvc.h>

#include "collector/platform/files.h"
#include "collector/platform/program.h"
#include "collector/platform/windows_launch.h"
#include "collector/platform/windows_service.h"

namespace logchute::platform {
namespace {

wchar_t service_name[] = L"logchute";  // ignored by Windows if a process has only one service
program_body service_body = nullptr;
std::atomic<SERVICE_STATUS_HANDLE> service_handle = nullptr;

void set_service_state(DWORD state, int exit_status = 0) {
  constexpr DWORD controls =
      SERVICE_ACCEPT_STOP | SERVICE_ACCEPT_SHUTDOWN | SERVICE_ACCEPT_PARAMCHANGE;
  const bool pending = state == SERVICE_START_PENDING || state == SERVICE_STOP_PENDING;
  SERVICE_STATUS status{};
  status.dwServiceType = SERVICE_WIN32_OWN_PROCESS;
  status.dwCurrentState = state;
  status.dwControlsAccepted = state == SERVICE_RUNNING ? controls : 0;
  status.dwWin32ExitCode = exit_status == 0 ? NO_ERROR : ERROR_SERVICE_SPECIFIC_ERROR;
  status.dwServiceSpecificExitCode = static_cast<DWORD>(exit_status);
  status.dwCheckPoint = pending ? 1 : 0;
  status.dwWaitHint = pending ? 60'000 : 0;
  ::SetServiceStatus(service_handle, &status);
}

// A shutdown becomes request_kind::interrupt, since there is no time to wait for queue writers.
DWORD WINAPI on_service_control(DWORD control, DWORD, void*, void*) {
  switch (control) {
    case SERVICE_CONTROL_STOP:
      keep_request({request_kind::terminate});
      break;
    case SERVICE_CONTROL_SHUTDOWN:
      keep_request({request_kind::interrupt});
      break;
    case SERVICE_CONTROL_PARAMCHANGE:
      keep_request({request_kind::hang_up});
      break;
    case SERVICE_CONTROL_INTERROGATE:
      break;
    default:
      return ERROR_CALL_NOT_IMPLEMENTED;
  }
  return NO_ERROR;
}

// A service starts in System32. Leave it, so that default log files are not created there.
void enter_state_folder() try {
  make_private_folder(state_folder());
  ::SetCurrentDirectoryW(widen(state_folder()).c_str());
} catch (const error& failure) {
  write_event(failure.what());
}

void WINAPI serve(DWORD, wchar_t**) {
  service_handle = ::RegisterServiceCtrlHandlerExW(service_name, on_service_control, nullptr);
  set_service_state(SERVICE_START_PENDING);
  enter_state_folder();
  set_service_state(SERVICE_STOPPED, service_body(own_arguments()));
}

bool may_be_service() {
  DWORD session = 1;
  ::ProcessIdToSessionId(::GetCurrentProcessId(), &session);
  return session == 0 || ::GetStdHandle(STD_OUTPUT_HANDLE) == nullptr;
}

}  // namespace

// If this process is not a service, StartServiceCtrlDispatcherW() fails at once.
int run_program(int, char**, program_body body) {
  service_body = body;
  const SERVICE_TABLE_ENTRYW services[] = {{service_name, serve}, {}};
  if (may_be_service() && ::StartServiceCtrlDispatcherW(services)) return 0;
  return body(own_arguments());
}

bool is_service() { return service_handle != nullptr; }

void tell_service_manager(readiness state) {
  if (!is_service()) return;
  set_service_state(state == readiness::stopping ? SERVICE_STOP_PENDING : SERVICE_RUNNING);
}

void run_in_background() { ::SetThreadPriority(::GetCurrentThread(), THREAD_PRIORITY_LOWEST); }

void write_event(std::string_view text) {
  constexpr std::size_t longest = 31'000;
  static const HANDLE log = ::RegisterEventSourceW(nullptr, service_name);
  const std::wstring wide = widen(text.substr(0, longest));
  const wchar_t* strings[] = {wide.c_str()};
  ::ReportEventW(log, EVENTLOG_INFORMATION_TYPE, 0, 0, nullptr, 1, 0, strings, nullptr);
}

}  // namespace logchute::platform
