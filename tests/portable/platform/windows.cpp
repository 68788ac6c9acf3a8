#include "shared/platform/win32.h"
// This needs windows.h first.
#include <shellapi.h>

#include <cstdlib>
#include <ctime>

#include "tests/portable/platform/os.h"

namespace logchute::test::os {

using namespace platform;

const std::string_view line_end = "\r\n";

// main() gets them in the ANSI code page, which loses most of Unicode.
words arguments(int count, char**) {
  const local_ptr<wchar_t*> values(::CommandLineToArgvW(::GetCommandLineW(), &count));
  words result;
  for (int i = 0; i < count; ++i) result.push_back(narrow(values.get()[i]));
  return result;
}

words launcher() { return {}; }

process start(const words& command) {
  std::wstring line = command_line(command);
  STARTUPINFOW startup{sizeof startup};
  PROCESS_INFORMATION started{};
  if (!::CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr, &startup,
                        &started)) {
    fail("cannot start ", command.front());
  }
  ::CloseHandle(started.hThread);
  return {as_number(started.hProcess), started.dwProcessId};
}

void kill(process running) { ::TerminateProcess(as_handle(running.handle), 1); }

int wait(process running) {
  const unique_handle handle(as_handle(running.handle));
  DWORD status = 1;
  ::WaitForSingleObject(handle.get(), INFINITE);
  ::GetExitCodeProcess(handle.get(), &status);
  return static_cast<int>(status);
}

std::string own_group() { return "S-1-5-32-545"; }  // Users

bool files_keep_their_groups() {
  return ::GetProcAddress(::GetModuleHandleW(L"ntdll.dll"), "wine_get_version") == nullptr;
}

void open_to_everyone(const std::string& path) {
  access_rules rules(L"D:(A;;FA;;;WD)");
  if (!::SetFileSecurityW(widen(path).c_str(), DACL_SECURITY_INFORMATION,
                          rules.attributes()->lpSecurityDescriptor)) {
    fail("cannot open up ", path);
  }
}

void set_time_zone(const std::string& zone) {
  ::_putenv_s("TZ", zone.c_str());
  ::_tzset();
}

int last_error() { return static_cast<int>(::GetLastError()); }
void set_last_error(int code) { ::SetLastError(static_cast<DWORD>(code)); }

}  // namespace logchute::test::os
