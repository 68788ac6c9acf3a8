// The standard streams on Windows.
#include "collector/platform/output_file.h"
#include "collector/platform/terminal.h"
#include "collector/platform/windows_files.h"
#include "collector/platform/windows_service.h"
#include "shared/util/bytes.h"

namespace logchute::platform {
namespace {

// Queries FILE_PIPE_LOCAL_INFORMATION, which Microsoft declares only for drivers. Probing with an
// empty write instead would look like the end of input to the reader.
bool is_closed_pipe(HANDLE stream) {
  constexpr int local_information = 24;
  constexpr ULONG closing = 4;
  struct {
    ULONG before[8], state, end;
  } pipe{};
  ULONG_PTR outcome[2];
  using query = LONG(NTAPI*)(HANDLE, void*, void*, ULONG, int);
  static const auto ask = system_function<query>("NtQueryInformationFile");
  return ::GetFileType(stream) == FILE_TYPE_PIPE &&
         ask(stream, outcome, &pipe, sizeof pipe, local_information) == 0 && pipe.state == closing;
}

}  // namespace

bool output_is_terminal() {
  const HANDLE output = ::GetStdHandle(STD_OUTPUT_HANDLE);
  DWORD mode = 0;
  if (!::GetConsoleMode(output, &mode)) return false;
  ::SetConsoleMode(output, mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  return true;
}

bool messages_go_to_terminal() { return is_console(::GetStdHandle(STD_ERROR_HANDLE)); }

bool is_terminal(const std::string& path) {
  std::wstring name = long_path(path);
  ::CharUpperW(name.data());
  return name == LR"(\\.\CON)" || name == LR"(\\.\CONOUT$)";
}

terminal_size size_of_terminal() {
  CONSOLE_SCREEN_BUFFER_INFO console{};
  if (GetConsoleScreenBufferInfo(GetStdHandle(STD_OUTPUT_HANDLE), &console) == 0) return {};
  const SMALL_RECT& window = console.srWindow;
  return {static_cast<std::size_t>(window.Bottom - window.Top + 1),
          static_cast<std::size_t>(window.Right - window.Left + 1)};
}

void check_output() {
  if (is_closed_pipe(::GetStdHandle(STD_OUTPUT_HANDLE))) throw output_closed();
}

void write_message(std::string_view line) try {
  is_service() ? write_event(line) : output_file::standard_error().append(line);
} catch (const error&) {
  return;  // there is nowhere else to report this
}

// This avoids the C runtime, which would end a file at its first Ctrl-Z, and would read a console
// in the console's code page.
std::string read_input() {
  const HANDLE input = ::GetStdHandle(STD_INPUT_HANDLE);
  DWORD size = 0;
  if (is_console(input)) {
    std::wstring line(16 * KiB, L'\0');  // longer than any line that a console accepts
    if (!::ReadConsoleW(input, line.data(), low_half(line.size()), &size, nullptr)) return "";
    return line.front() == L'\x1a' ? "" : narrow({line.data(), size});
  }
  char bytes[16 * KiB];
  while (::ReadFile(input, bytes, sizeof bytes, &size, nullptr)) {
    // An empty write to a pipe gives a read of 0 bytes, which is not the end of the input.
    if (size != 0 || ::GetFileType(input) != FILE_TYPE_PIPE) return {bytes, size};
  }
  if (::GetLastError() != ERROR_BROKEN_PIPE) fail("cannot read standard input");
  return "";
}

}  // namespace logchute::platform
