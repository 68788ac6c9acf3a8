// Helpers for the code that works with files on Windows.
#pragma once

#include <string>

#include "shared/platform/win32.h"

namespace logchute::platform {

// Retries a refused call for a short while. Virus scanners and indexers open each new file for a
// moment, and a deleted file's name is unusable until its last reader closes it.
template <class Call>
bool retry_while_locked(Call call) {
  for (DWORD pause_ms = 1; !call(); pause_ms *= 2) {
    const DWORD code = ::GetLastError();
    if (pause_ms > 64 || (code != ERROR_SHARING_VIOLATION && code != ERROR_ACCESS_DENIED)) {
      return false;
    }
    ::Sleep(pause_ms);
  }
  return true;
}

// Opens a file so that other programs can still write, rename and delete it. Null on failure.
inline unique_handle open_shared(const std::wstring& path, DWORD access,
                                 DWORD disposition = OPEN_EXISTING, DWORD flags = 0) {
  unique_handle opened;
  retry_while_locked([&] {
    opened =
        own(::CreateFileW(path.c_str(), access, share_all, nullptr, disposition, flags, nullptr));
    return opened != nullptr;
  });
  return opened;
}

inline bool is_console(HANDLE stream) {
  DWORD mode = 0;
  return ::GetConsoleMode(stream, &mode) != 0;
}

BY_HANDLE_FILE_INFORMATION information_of(HANDLE open, const std::string& name);

// Returns how many bytes it read, which is less than `count` only at the end of the file.
std::size_t read_from(HANDLE open, const std::string& name, std::uint64_t offset, char* into,
                      std::size_t count);

}  // namespace logchute::platform
