// Converts this project's UTF-8 text, paths and commands to the forms that Windows takes.
#include <iterator>

#include "logchute/queue.h"
#include "shared/platform/win32.h"

namespace logchute::platform {

// Backslashes need doubling only if a quote follows them.
std::string quoted_for_shell(std::string_view word) {
  std::string text = "\"";
  std::size_t backslashes = 0;
  for (const char c : word) {
    if (c == '"') text.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    text += c;
  }
  return text.append(backslashes, '\\') + '"';
}

std::string words_for(DWORD code) {
  wchar_t buffer[512];
  const DWORD size = ::FormatMessageW(
      FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK,
      nullptr, code, 0, buffer, static_cast<DWORD>(std::size(buffer)), nullptr);
  std::string words = narrow({buffer, size});
  words.erase(words.find_last_not_of(" .\r\n") + 1);
  return words.empty() ? "error " + std::to_string(code) : words;
}

void fail(std::string_view what, std::string_view name, DWORD code) {
  throw error(std::string(what).append(name) + ": " + words_for(code));
}

std::wstring widen(std::string_view utf8) {
  if (utf8.empty()) return {};
  const auto size = static_cast<int>(utf8.size());
  std::wstring utf16(utf8.size(), L'\0');
  utf16.resize(::MultiByteToWideChar(CP_UTF8, 0, utf8.data(), size, utf16.data(), size));
  return utf16;
}

std::string narrow(std::wstring_view utf16) {
  if (utf16.empty()) return {};
  const auto size = static_cast<int>(utf16.size());
  std::string utf8(3 * utf16.size(), '\0');
  utf8.resize(::WideCharToMultiByte(CP_UTF8, 0, utf16.data(), size, utf8.data(), 3 * size, nullptr,
                                    nullptr));
  return utf8;
}

// Windows does not resolve `/`, `.` or `..` in a path that has the long-path prefix. So
// GetFullPathNameW() resolves them before the prefix is added.
std::wstring long_path(const std::string& path) {
  const std::wstring typed = widen(path);
  std::wstring full = read_text([&](wchar_t* into, DWORD room) {
    return ::GetFullPathNameW(typed.c_str(), room, into, nullptr);
  });
  if (full.starts_with(LR"(\\?\)") || full.starts_with(LR"(\\.\)")) return full;
  return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

std::wstring command_line(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty()) line += ' ';
    const bool bare = !word.empty() && word.find_first_of(" \t\n\v\"") == std::string::npos;
    line += bare ? word : quoted_for_shell(word);
  }
  return widen(line);
}

bool has_path_separator(std::string_view name) {
  return name.find_first_of("/\\") != std::string_view::npos;
}

}  // namespace logchute::platform
