// Helpers for Windows services and for requests, which take the place of POSIX signals.
#pragma once

#include <string_view>

#include "collector/platform/process.h"
#include "shared/platform/win32.h"

namespace logchute::platform {

// The event that carries a request to a process. It is in the global namespace, so that it reaches
// a service. Only its creator and administrators may set it.
inline std::wstring request_event_name(std::uint32_t process, request_kind what) {
  return L"Global\\logchute-request-" + std::to_wstring(process) + L'-' +
         std::to_wstring(static_cast<int>(what));
}

inline bool set_request_event(std::uint32_t process, request_kind what) {
  const std::wstring name = request_event_name(process, what);
  const unique_handle event = own(::OpenEventW(EVENT_MODIFY_STATE, FALSE, name.c_str()));
  return event && ::SetEvent(event.get());
}

// Queues a request for next_request(). Any thread may call it, even before catch_requests().
void keep_request(received_request received);

// After this call, a sign-out or a shutdown sends an interrupt request and waits for this process.
void listen_for_session_end();

bool is_service();
// Writes to the Application event log.
void write_event(std::string_view text);

}  // namespace logchute::platform
