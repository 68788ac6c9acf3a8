// Implements the file operations of platform.h on Windows. A "draft" is a new queue file that still
// has a temporary name.
#include "shared/platform/win32.h"
// This header must be included after windows.h.
#include <winioctl.h>

#include <random>

#include "shared/platform/refusals.h"

namespace logchute::platform {
namespace {

constexpr DWORD read_write = GENERIC_READ | GENERIC_WRITE;

// If `path` is a link, this opens the link itself, and not its target.
HANDLE open_existing(const std::wstring& path, DWORD access, DWORD flags = 0) {
  return ::CreateFileW(path.c_str(), access, share_all, nullptr, OPEN_EXISTING,
                       flags | FILE_FLAG_OPEN_REPARSE_POINT, nullptr);
}

std::string draft_name(const std::string& path) {
  return path + std::string(draft_suffix) + std::to_string(std::random_device()());
}

BY_HANDLE_FILE_INFORMATION status_of(const file& open) {
  BY_HANDLE_FILE_INFORMATION status{};
  if (!::GetFileInformationByHandle(handle_of(open), &status)) {
    fail("cannot inspect the queue's file");
  }
  return status;
}

}  // namespace

std::optional<file> file::open(const std::string& path) {
  const std::wstring name = long_path(path);
  file found(as_number(open_existing(name, read_write)));
  if (found.handle_ == -1) {
    const DWORD code = ::GetLastError();
    if (means_absent(code)) return {};
    if (code != ERROR_ACCESS_DENIED) fail("cannot open ", path, code);
    throw error("cannot open " + path + ": access is denied; if it is another user's queue, " +
                "run as that user, or share a queue by path with $LOGCHUTE_GROUP");
  }
  if (::GetFileType(handle_of(found)) != FILE_TYPE_DISK) refuse_irregular(path);
  if ((status_of(found).dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0) refuse_link(path);
  return found;
}

std::optional<file> file::reopen(const std::string& path, file_id expected) {
  const last_error_keeper keeper;
  file again(as_number(open_existing(long_path(path), read_write)));
  if (again.handle_ == -1 || again.id() != expected) return {};
  return again;
}

file file::draft(const std::string& path, const std::string& group) {
  access_rules rules = access_rules::private_file(group);
  for (;;) {
    const std::string name = draft_name(path);
    const std::wstring native = long_path(name);
    file made(as_number(::CreateFileW(native.c_str(), read_write, share_all, rules.attributes(),
                                      CREATE_NEW, FILE_ATTRIBUTE_NOT_CONTENT_INDEXED, nullptr)));
    if (made.handle_ != -1) {
      made.draft_path_ = name;
      return made;
    }
    if (::GetLastError() != ERROR_FILE_EXISTS) fail("cannot create ", path);
  }
}

bool file::publish(const std::string& path) {
  const std::wstring from = long_path(draft_path_);
  const std::wstring to = long_path(path);
  if (::MoveFileExW(from.c_str(), to.c_str(), 0)) {
    draft_path_.clear();
    return true;
  }
  const DWORD code = ::GetLastError();
  // If another process created the queue first, its reader may have deleted our draft.
  if (code == ERROR_ALREADY_EXISTS || identify(path)) return false;
  fail("cannot create ", path, code);
}

file::~file() {
  if (handle_ != -1) ::CloseHandle(handle_of(*this));
  if (!draft_path_.empty()) ::DeleteFileW(long_path(draft_path_).c_str());
}

file_id file::id() const { return id_of(status_of(*this)); }

std::uint64_t file::size() const { return size_of(status_of(*this)); }

std::uint64_t file::storage() const { return 0; }

bool file::resize(std::uint64_t size) {
  // A file system without sparse files refuses FSCTL_SET_SPARSE, and then allocates the whole size.
  DWORD returned = 0;
  ::DeviceIoControl(handle_of(*this), FSCTL_SET_SPARSE, nullptr, 0, nullptr, 0, &returned, nullptr);
  FILE_END_OF_FILE_INFO end{};
  end.EndOfFile.QuadPart = static_cast<LONGLONG>(size);
  return ::SetFileInformationByHandle(handle_of(*this), FileEndOfFileInfo, &end, sizeof end) != 0;
}

bool file::read_start(void* into, std::size_t size) const {
  OVERLAPPED start = at_offset(0);
  DWORD done = 0;
  return ::ReadFile(handle_of(*this), into, low_half(size), &done, &start) && done == size;
}

bool file::write_start(const void* from, std::size_t size) {
  OVERLAPPED start = at_offset(0);
  DWORD done = 0;
  return ::WriteFile(handle_of(*this), from, low_half(size), &done, &start) && done == size;
}

void file::sync() { ::FlushFileBuffers(handle_of(*this)); }

std::optional<file_id> identify(const std::string& path) {
  // FILE_FLAG_BACKUP_SEMANTICS allows opening a folder too.
  const unique_handle found = own(open_existing(long_path(path), 0, FILE_FLAG_BACKUP_SEMANTICS));
  BY_HANDLE_FILE_INFORMATION status{};
  if (!found || !::GetFileInformationByHandle(found.get(), &status)) return {};
  return id_of(status);
}

// DeleteFile may refuse a mapped file, and the file's name may stay in use until the last handle
// closes. So a file that is in use is first renamed as a draft. If the renamed file cannot be
// deleted now, the queue's next reader deletes it.
void remove_file(const std::string& path) {
  const std::wstring from = long_path(path);
  const bool unused = own(::CreateFileW(from.c_str(), DELETE, 0, nullptr, OPEN_EXISTING,
                                        FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT,
                                        nullptr)) != nullptr;
  if (unused && !identify(path)) return;
  const std::wstring aside = long_path(draft_name(path));
  if (!::MoveFileExW(from.c_str(), aside.c_str(), 0)) {
    if (!means_absent(::GetLastError())) fail("cannot delete ", path);
    return;
  }
  const unique_handle last_use = own(open_existing(aside, DELETE, FILE_FLAG_DELETE_ON_CLOSE));
}

// The prefix "logchute-" keeps a queue called "con" or "nul" from naming a device.
std::string queue_path_prefix() {
  const std::string home = environment("LOCALAPPDATA");
  if (home.empty()) throw error("%LOCALAPPDATA% is not set; set it, or name the queue by a path");
  const std::string folder = home + "\\logchute";
  // If this fails, creating the queue reports the cause.
  ::CreateDirectoryW(long_path(folder).c_str(), nullptr);
  return folder + "\\logchute-";
}

}  // namespace logchute::platform
