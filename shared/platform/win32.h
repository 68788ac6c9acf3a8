// Helpers that the sources for Windows share.
#pragma once

#ifndef NOMINMAX
#define NOMINMAX
#endif
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#include <windows.h>

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "shared/platform/last_error_windows.h"
#include "shared/platform/platform.h"

namespace logchute::platform {

// Throws "<what><name>: <the system's message for code>". `what` and `name` are separate arguments,
// because joining them in the caller could change GetLastError() before it is read.
[[noreturn]] void fail(std::string_view what, std::string_view name = {},
                       DWORD code = ::GetLastError());

std::string words_for(DWORD code);

inline bool means_absent(DWORD code) {
  return code == ERROR_FILE_NOT_FOUND || code == ERROR_PATH_NOT_FOUND;
}

// NOLINTNEXTLINE(performance-no-int-to-ptr): a handle is a number
inline HANDLE as_handle(std::intptr_t number) { return reinterpret_cast<HANDLE>(number); }
inline std::intptr_t as_number(HANDLE handle) { return reinterpret_cast<std::intptr_t>(handle); }
inline HANDLE handle_of(const file& open) { return as_handle(open.handle()); }

constexpr DWORD low_half(std::uint64_t value) { return static_cast<DWORD>(value); }
constexpr DWORD high_half(std::uint64_t value) { return static_cast<DWORD>(value >> 32); }
constexpr std::uint64_t from_halves(DWORD high, DWORD low) {
  return std::uint64_t{high} << 32 | low;
}

inline OVERLAPPED at_offset(std::uint64_t offset) {
  OVERLAPPED place{};
  place.Offset = low_half(offset);
  place.OffsetHigh = high_half(offset);
  return place;
}

// As on POSIX, having a file open stops nobody from opening, renaming or deleting it.
constexpr DWORD share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

inline file_id id_of(const BY_HANDLE_FILE_INFORMATION& status) {
  return {status.dwVolumeSerialNumber, from_halves(status.nFileIndexHigh, status.nFileIndexLow)};
}

inline std::uint64_t size_of(const BY_HANDLE_FILE_INFORMATION& status) {
  return from_halves(status.nFileSizeHigh, status.nFileSizeLow);
}

inline DWORD to_timeout(std::chrono::nanoseconds time) {
  const std::int64_t ms = std::chrono::ceil<std::chrono::milliseconds>(time).count();
  return static_cast<DWORD>(std::clamp<std::int64_t>(ms, 0, INFINITE - 1));
}

// Looks up a function in ntdll.dll, which not every toolchain can link to. Null if it is missing.
template <class Pointer>
Pointer system_function(const char* name) {
  const FARPROC found = ::GetProcAddress(::GetModuleHandleW(L"ntdll.dll"), name);
  return reinterpret_cast<Pointer>(reinterpret_cast<void (*)()>(found));
}

struct close_handle {
  void operator()(HANDLE handle) const { ::CloseHandle(handle); }
};
using unique_handle = std::unique_ptr<void, close_handle>;

// Takes ownership of a handle. INVALID_HANDLE_VALUE becomes null, so null always means failure.
inline unique_handle own(HANDLE handle) {
  return unique_handle(handle == INVALID_HANDLE_VALUE ? nullptr : handle);
}

// Frees memory that a Windows function has allocated for its caller.
struct local_free {
  void operator()(void* memory) const { ::LocalFree(memory); }
};
template <class T>
using local_ptr = std::unique_ptr<T, local_free>;

// Text: windows_text.cpp -----------------------------------------------------------------------

// Returns the text from call(buffer, room), and retries with a larger buffer if needed. The call
// must return the text's length, or at least `room` if the buffer is too small.
template <class Call>
std::wstring read_text(Call call) {
  for (std::wstring text(MAX_PATH, L'\0');; text.resize(2 * text.size())) {
    const DWORD size = call(text.data(), static_cast<DWORD>(text.size()));
    if (size < text.size()) return text.substr(0, size);
  }
}

// These convert between UTF-8 and UTF-16. Both replace invalid input with U+FFFD.
std::wstring widen(std::string_view utf8);
std::string narrow(std::wstring_view utf16);
// Returns the absolute path, in the form that may be longer than MAX_PATH.
std::wstring long_path(const std::string& path);
// Joins the words into a command line that a program's C runtime splits back into the same words.
std::wstring command_line(const std::vector<std::string>& words);

// Access: windows_access.cpp -------------------------------------------------------------------

// Says who may use a new Windows object. No child process inherits the object's handle.
class access_rules {
 public:
  // `rules` is in the security descriptor definition language (SDDL).
  explicit access_rules(const std::wstring& rules);
  // Rules for a file that only this user and `group`, if given, may use.
  static access_rules private_file(const std::string& group);
  // Rules for a folder that only this user may use. Files made in the folder inherit them.
  static access_rules private_folder();
  // Rules for an event that only this user and the administrators may set.
  static access_rules private_event();
  // Rules for a file that this user owns, and that the queue's users and `groups` may read.
  static access_rules for_users_of(const std::string& queue_path,
                                   const std::vector<std::string>& groups);

  [[nodiscard]] SECURITY_ATTRIBUTES* attributes() { return &attributes_; }

 private:
  local_ptr<void> descriptor_;
  SECURITY_ATTRIBUTES attributes_{sizeof(SECURITY_ATTRIBUTES), nullptr, FALSE};
};

// Throws if the open file at `path` is known to belong to someone who may not use the queue.
void check_made_by_user_of(const std::string& queue_path, HANDLE open, const std::string& path);

}  // namespace logchute::platform
