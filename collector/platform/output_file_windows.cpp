// Appending to files, named pipes and the console on Windows.
#include <algorithm>
#include <bit>
#include <utility>

#include "collector/platform/output_file.h"
#include "collector/platform/windows_files.h"
#include "shared/util/bytes.h"
#include "shared/util/hash.h"

namespace logchute::platform {
namespace {

// A Windows lock blocks reads of its range, so lock a byte far beyond the end of any file.
constexpr std::uint64_t claimed_byte = std::uint64_t{1} << 62;
constexpr std::uint64_t end_of_file = UINT64_MAX;  // the offset with which WriteFile() appends

// Opening a named pipe only to inspect it would connect to its reader, and then disconnect. So a
// device is identified by its path only.
bool is_device(const std::string& path) { return long_path(path).starts_with(LR"(\\.\)"); }
file_state device_state(const std::string& path) { return {.id = {0, hash(path)}}; }

bool is_disk_file(std::intptr_t handle) {
  return handle != -1 && ::GetFileType(as_handle(handle)) == FILE_TYPE_DISK;
}

file_state state_of(const BY_HANDLE_FILE_INFORMATION& status) {
  return {id_of(status), size_of(status),
          (status.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) == 0};
}

// Returns how many bytes at the end of the text belong to an incomplete character.
std::size_t unfinished_end(std::string_view utf8) {
  for (std::size_t size = 1; size <= std::min<std::size_t>(3, utf8.size()); ++size) {
    const int ones = std::countl_one(static_cast<unsigned char>(utf8[utf8.size() - size]));
    if (ones != 1) return static_cast<std::size_t>(ones) > size ? size : 0;
  }
  return 0;
}

// Writes UTF-8 text as UTF-16, since changing the console's code page would affect every program
// that shares it. If the text ends inside a character, those bytes wait in `held_back`.
bool write_console(HANDLE console, std::string_view utf8, std::string& held_back) {
  constexpr std::size_t most = 16 * KiB;  // a console may refuse more at once
  for (; !utf8.empty(); utf8.remove_prefix(std::min(most, utf8.size()))) {
    held_back += utf8.substr(0, most);
    const std::size_t whole = held_back.size() - unfinished_end(held_back);
    const std::wstring text = widen(std::string_view(held_back).substr(0, whole));
    held_back.erase(0, whole);
    DWORD written = 0;
    if (!::WriteConsoleW(console, text.data(), low_half(text.size()), &written, nullptr)) {
      return false;
    }
  }
  return true;
}

std::intptr_t open_for_append(const std::string& path) {
  // A pipe's server may learn our identity, but may not impersonate us.
  constexpr DWORD no_impersonation = SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION;
  const bool device = is_device(path);
  const std::wstring name = long_path(path);
  unique_handle opened = device ? open_shared(name, GENERIC_WRITE, OPEN_EXISTING, no_impersonation)
                                : open_shared(name, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS);
  if (opened) return as_number(opened.release());
  const DWORD code = ::GetLastError();
  if (device && (code == ERROR_FILE_NOT_FOUND || code == ERROR_PIPE_BUSY)) {
    throw no_listener("nobody is reading " + path);
  }
  if (const auto found = inspect(path); found && !found->regular && !device) {
    throw error("cannot open " + path + ": Is a directory");
  }
  fail("cannot open ", path, code);
}

}  // namespace

std::optional<file_state> inspect(const std::string& path) {
  if (is_device(path)) return device_state(path);
  const unique_handle found =
      open_shared(long_path(path), FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  BY_HANDLE_FILE_INFORMATION status{};
  if (!found || !::GetFileInformationByHandle(found.get(), &status)) return {};
  return state_of(status);
}

output_file::output_file(const std::string& path, const std::string& if_locked)
    : output_file(path, open_for_append(path)) {
  OVERLAPPED place = at_offset(claimed_byte);
  if (state().regular &&
      !::LockFileEx(as_handle(handle_), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1,
                    0, &place) &&
      ::GetLastError() == ERROR_LOCK_VIOLATION) {
    throw file_in_use(if_locked);
  }
}

output_file output_file::standard_stream(int number, const std::string& name) {
  const HANDLE stream = ::GetStdHandle(number == 1 ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
  HANDLE copy = nullptr;
  if (!::DuplicateHandle(::GetCurrentProcess(), stream, ::GetCurrentProcess(), &copy, 0, FALSE,
                         DUPLICATE_SAME_ACCESS)) {
    fail("cannot use ", name);
  }
  return {name, as_number(copy)};
}

// Unlocks explicitly, since Windows may release a closed file's locks late.
output_file::~output_file() {
  OVERLAPPED place = at_offset(claimed_byte);
  if (is_disk_file(handle_)) ::UnlockFileEx(as_handle(handle_), 0, 1, 0, &place);
}

file_state input_file::state() const {
  if (!is_disk_file(handle_)) return device_state(name_);
  return state_of(information_of(as_handle(handle_), name_));
}

void output_file::append(std::string_view bytes) {
  // Reopen a named pipe whose last reader has left.
  if (handle_ == -1) handle_ = open_for_append(name_);
  const HANDLE target = as_handle(handle_);
  const DWORD type = ::GetFileType(target);
  if (type == FILE_TYPE_CHAR && is_console(target)) {
    if (!write_console(target, bytes, held_back_)) fail("cannot write to ", name_);
    return;
  }
  for (DWORD written = 0; !bytes.empty(); bytes.remove_prefix(written)) {
    OVERLAPPED place = at_offset(end_of_file);
    if (::WriteFile(target, bytes.data(), low_half(std::min<std::uint64_t>(bytes.size(), 16 * MiB)),
                    &written, type == FILE_TYPE_DISK ? &place : nullptr)) {
      if (written == 0) ::Sleep(1);  // another program has made the pipe non-blocking
      continue;
    }
    const DWORD code = ::GetLastError();
    if (code != ERROR_NO_DATA && code != ERROR_BROKEN_PIPE && code != ERROR_PIPE_NOT_CONNECTED) {
      fail("cannot write to ", name_, code);
    }
    if (is_device(name_)) ::CloseHandle(as_handle(std::exchange(handle_, -1)));
    throw no_listener("nobody is reading " + name_);
  }
}

// Windows does not promise that a write of any size is atomic.
// NOLINTNEXTLINE(readability-convert-member-functions-to-static)
std::size_t output_file::atomic_size() const { return 0; }

void output_file::sync() {
  if (!::FlushFileBuffers(as_handle(handle_))) fail("cannot sync ", name_);
}

}  // namespace logchute::platform
