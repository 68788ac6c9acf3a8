// Implements folders.h on Windows, where a long path needs the prefix `\\?\`. This uses the Windows
// API, because MinGW's std::filesystem fails with that prefix: it cannot create the folder, and it
// lists the current folder instead of the named folder.
#include "shared/platform/folders.h"
#include "shared/platform/win32.h"

namespace logchute::platform {
namespace {

constexpr std::size_t long_prefix_size = 4;

std::error_code as_error_code(DWORD code) {
  if (means_absent(code)) return std::make_error_code(std::errc::no_such_file_or_directory);
  return {static_cast<int>(code), std::system_category()};
}

// Returns the system's error, which is 0 if the folder is there now.
DWORD make_one_folder(const std::wstring& name) {
  if (::CreateDirectoryW(name.c_str(), nullptr)) return 0;
  const DWORD code = ::GetLastError();
  const DWORD found = ::GetFileAttributesW(name.c_str());
  return found != INVALID_FILE_ATTRIBUTES && (found & FILE_ATTRIBUTE_DIRECTORY) != 0 ? 0 : code;
}

}  // namespace

// A short path stays as it is, since the stat() of MinGW's usual C library refuses the long-path
// prefix.
std::string library_path(const std::string& path) {
  constexpr std::size_t folder_limit = MAX_PATH - 12;  // Windows keeps room for an 8.3 file name
  const std::wstring full = long_path(path);
  return full.size() < long_prefix_size + folder_limit ? path : narrow(full);
}

void make_folders(const std::string& path, std::error_code& failure) {
  const std::wstring name = long_path(path);
  // Creating a drive or a network share always fails, so only the last folder's result counts.
  for (std::size_t end = long_prefix_size; (end = name.find(L'\\', end + 1)) != name.npos;) {
    make_one_folder(name.substr(0, end));
  }
  failure = as_error_code(make_one_folder(name));
}

std::vector<std::string> names_in_folder(const std::string& path, std::error_code& failure) {
  std::vector<std::string> names;
  std::wstring pattern = long_path(path);
  pattern += pattern.ends_with(L'\\') ? L"*" : L"\\*";
  WIN32_FIND_DATAW entry{};
  const HANDLE opened = ::FindFirstFileW(pattern.c_str(), &entry);
  if (opened == INVALID_HANDLE_VALUE) {
    failure = as_error_code(::GetLastError());
    return names;
  }
  const std::unique_ptr<void, decltype(&::FindClose)> search(opened, &::FindClose);
  do {
    std::string name = narrow(entry.cFileName);
    if (name != "." && name != "..") names.push_back(std::move(name));
  } while (::FindNextFileW(search.get(), &entry));
  const DWORD code = ::GetLastError();
  failure = as_error_code(code == ERROR_NO_MORE_FILES ? 0 : code);
  return names;
}

}  // namespace logchute::platform
