// Reading and renaming files, and the collector's own folders, on Windows.
#include <algorithm>
#include <cstddef>
#include <random>

#include "collector/platform/files.h"
#include "collector/platform/output_file.h"
#include "collector/platform/windows_files.h"
#include "shared/util/bytes.h"
#include "shared/util/paths.h"

namespace logchute::platform {
namespace {

// Unlike MoveFileEx, this replaces a file that is open. It needs NTFS or ReFS.
bool rename_as_posix(const std::wstring& from, const std::wstring& to) {
  // These values are from winbase.h, but not every toolchain's headers define them.
  constexpr auto rename_info_ex = static_cast<FILE_INFO_BY_HANDLE_CLASS>(22);
  constexpr DWORD replace_with_posix_semantics = 0x1 | 0x2;

  const unique_handle source =
      own(::CreateFileW(from.c_str(), DELETE, share_all, nullptr, OPEN_EXISTING,
                        FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT, nullptr));
  const auto name_size = static_cast<DWORD>(to.size() * sizeof(wchar_t));
  std::vector<char> request(sizeof(FILE_RENAME_INFO) + name_size);
  store(request.data(), replace_with_posix_semantics);
  store(request.data() + offsetof(FILE_RENAME_INFO, FileNameLength), name_size);
  std::memcpy(request.data() + offsetof(FILE_RENAME_INFO, FileName), to.data(), name_size);
  return source && ::SetFileInformationByHandle(source.get(), rename_info_ex, request.data(),
                                                static_cast<DWORD>(request.size()));
}

// The fallback for file systems on which an open file can be renamed, but not replaced. It first
// moves the file at `to` out of the way.
bool rename_past_open_file(const std::wstring& from, const std::wstring& to) {
  const std::wstring aside = to + L".replaced-" + std::to_wstring(std::random_device()());
  // If `to` is a folder or is missing (which sets every attribute bit), keep the caller's error.
  if ((::GetFileAttributesW(to.c_str()) & FILE_ATTRIBUTE_DIRECTORY) != 0) {
    ::SetLastError(ERROR_ACCESS_DENIED);
    return false;
  }
  if (!::MoveFileExW(to.c_str(), aside.c_str(), 0)) return false;
  const bool renamed = ::MoveFileExW(from.c_str(), to.c_str(), 0) != 0;
  const last_error_keeper keeper;
  renamed ? ::DeleteFileW(aside.c_str()) : ::MoveFileExW(aside.c_str(), to.c_str(), 0);
  return renamed;
}

}  // namespace

BY_HANDLE_FILE_INFORMATION information_of(HANDLE open, const std::string& name) {
  BY_HANDLE_FILE_INFORMATION status{};
  if (!::GetFileInformationByHandle(open, &status)) fail("cannot inspect ", name);
  return status;
}

std::size_t read_from(HANDLE open, const std::string& name, std::uint64_t offset, char* into,
                      std::size_t count) {
  std::size_t done = 0;
  for (DWORD got = 1; got != 0 && done < count; done += got) {
    OVERLAPPED place = at_offset(offset + done);
    const DWORD piece = low_half(std::min<std::uint64_t>(count - done, GiB));
    if (!::ReadFile(open, into + done, piece, &got, &place) &&
        ::GetLastError() != ERROR_HANDLE_EOF) {
      fail("cannot read ", name);
    }
  }
  return done;
}

std::optional<input_file> input_file::open(const std::string& path) {
  const std::wstring name = long_path(path);
  if (unique_handle found = open_shared(name, GENERIC_READ)) {
    return input_file(path, as_number(found.release()));
  }
  if (!means_absent(::GetLastError())) fail("cannot read ", path);
  return {};
}

input_file::~input_file() {
  if (handle_ != -1) ::CloseHandle(as_handle(handle_));
}

std::size_t input_file::read_at(std::uint64_t offset, char* into, std::size_t count) const {
  return read_from(as_handle(handle_), name_, offset, into, count);
}

void rename_file(const std::string& from, const std::string& to) {
  const std::wstring source = long_path(from);
  const std::wstring target = long_path(to);
  if (retry_while_locked([&] {
        return rename_as_posix(source, target) ||
               ::MoveFileExW(source.c_str(), target.c_str(), MOVEFILE_REPLACE_EXISTING) ||
               (::GetLastError() == ERROR_ACCESS_DENIED && rename_past_open_file(source, target));
      })) {
    return;
  }
  const DWORD code = ::GetLastError();
  const std::string what = "cannot rename " + from + " to " + to;
  if (code != ERROR_SHARING_VIOLATION) fail(what, {}, code);
  throw file_in_use(what + ": another program has it open, and does not let it be renamed");
}

// Most failures are ignored: not every file system can flush a folder, and NTFS does not need it.
void sync_folder(const std::string& path) {
  const std::wstring name = long_path(path);
  const unique_handle folder =
      own(::CreateFileW(name.c_str(), FILE_ADD_FILE, share_all, nullptr, OPEN_EXISTING,
                        FILE_FLAG_BACKUP_SEMANTICS, nullptr));
  if (folder) {
    ::FlushFileBuffers(folder.get());
  } else if (means_absent(::GetLastError())) {
    fail("cannot open ", path);
  }
}

void make_private_folder(const std::string& path) {
  std::error_code ignored;  // if this fails, CreateDirectoryW() below reports the cause
  make_folders(to_utf8(to_path(path).parent_path()), ignored);
  access_rules rules = access_rules::private_folder();
  const std::wstring name = long_path(path);
  if (!::CreateDirectoryW(name.c_str(), rules.attributes()) &&
      ::GetLastError() != ERROR_ALREADY_EXISTS) {
    fail("cannot make the folder ", path);
  }
}

std::string state_folder() {
  const std::string home = environment("LOCALAPPDATA");
  if (home.empty()) throw error("this user has no folder for state; set %LOCALAPPDATA%");
  return home + "\\logchute";
}

std::string host_name() {
  wchar_t name[256];
  DWORD size = 256;
  if (!::GetComputerNameExW(ComputerNameDnsHostname, name, &size)) {
    fail("cannot find this machine's name");
  }
  return narrow({name, size});
}

}  // namespace logchute::platform
