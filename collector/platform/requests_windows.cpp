// Windows has no signals, so requests to stop or reload come from the console, the service manager,
// or named events.
#include <array>
#include <utility>

#include "collector/platform/windows_service.h"
#include "shared/platform/win32.h"

namespace logchute::platform {
namespace {

constexpr std::array sendable{request_kind::interrupt, request_kind::terminate,
                              request_kind::hang_up};

// An I/O completion port is the system's queue for messages between threads. It is never closed,
// since the system's threads may bring a request while the process exits.
HANDLE request_queue() {
  static const HANDLE port = ::CreateIoCompletionPort(INVALID_HANDLE_VALUE, nullptr, 0, MAXDWORD);
  return port;
}

void listen_for(const request_kind& what) {
  access_rules rules = access_rules::private_event();
  const std::wstring name = request_event_name(process_id(), what);
  unique_handle event = own(::CreateEventW(rules.attributes(), FALSE, FALSE, name.c_str()));
  // If the event exists already, another program made it, so it cannot be trusted.
  if (!event || ::GetLastError() == ERROR_ALREADY_EXISTS) return;
  const WAITORTIMERCALLBACK on_set = [](void* which, BOOLEAN) {
    keep_request({*static_cast<const request_kind*>(which)});
  };
  HANDLE wait = nullptr;
  ::RegisterWaitForSingleObject(&wait, event.release(), on_set, const_cast<request_kind*>(&what),
                                INFINITE, WT_EXECUTEINWAITTHREAD);
}

// Handles Ctrl-C and the other console events, which reach all the programs on the console.
BOOL WINAPI on_console_event(DWORD event) {
  // Only services get the logoff and shutdown events, and the service manager stops a service.
  if (event == CTRL_LOGOFF_EVENT || event == CTRL_SHUTDOWN_EVENT) return FALSE;
  keep_request(
      {event == CTRL_BREAK_EVENT ? request_kind::terminate : request_kind::interrupt, true});
  // Returning would end the process at once. By blocking, we get five seconds to finish.
  if (event == CTRL_CLOSE_EVENT) ::Sleep(INFINITE);
  return TRUE;
}

}  // namespace

void keep_request(received_request received) {
  ::PostQueuedCompletionStatus(request_queue(), static_cast<DWORD>(received.what),
                               received.to_whole_group ? 1 : 0, nullptr);
}

void catch_requests() {
  static bool catching = false;
  if (std::exchange(catching, true)) return;
  ::SetConsoleCtrlHandler(on_console_event, TRUE);
  if (!is_service()) listen_for_session_end();
  for (const request_kind& what : sendable) listen_for(what);
}

received_request next_request(std::chrono::nanoseconds timeout) {
  DWORD what = 0;
  ULONG_PTR to_whole_group = 0;
  OVERLAPPED* unused = nullptr;
  if (!::GetQueuedCompletionStatus(request_queue(), &what, &to_whole_group, &unused,
                                   to_timeout(timeout))) {
    return {};
  }
  return {static_cast<request_kind>(what), to_whole_group != 0};
}

void cut_wait_short() { keep_request({}); }

bool send_request(std::uint32_t process, request_kind what) {
  return set_request_event(process, what);
}

}  // namespace logchute::platform
