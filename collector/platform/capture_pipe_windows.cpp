// The pipes of `run --capture` on Windows.
#include <utility>

#include "collector/platform/capture_pipe.h"
#include "shared/platform/win32.h"
#include "shared/util/bytes.h"

namespace logchute::platform {

// An anonymous pipe cannot be waited for without reading it, so wait() polls. The large buffer lets
// the child go on writing between two polls.
capture_pipe::capture_pipe(standard_stream) {
  HANDLE reading = nullptr;
  HANDLE writing = nullptr;
  if (!::CreatePipe(&reading, &writing, nullptr, MiB)) fail("cannot make a pipe for --capture");
  reading_end_ = as_number(reading);
  writing_end_ = as_number(writing);
}

void capture_pipe::close_writing_end() {
  if (writing_end_ != -1) ::CloseHandle(as_handle(std::exchange(writing_end_, -1)));
}

void capture_pipe::close() {
  close_writing_end();
  if (reading_end_ != -1) ::CloseHandle(as_handle(std::exchange(reading_end_, -1)));
}

void capture_pipe::wait() const {
  if (waiting_bytes() == 0) ::Sleep(10);
}

std::size_t capture_pipe::waiting_bytes() const {
  DWORD count = 0;
  ::PeekNamedPipe(as_handle(reading_end_), nullptr, 0, nullptr, &count, nullptr);
  return count;
}

std::optional<std::size_t> capture_pipe::read(std::span<char> into) {
  const HANDLE pipe = as_handle(reading_end_);
  DWORD size = 0;
  if (!::PeekNamedPipe(pipe, nullptr, 0, nullptr, &size, nullptr)) return {};
  if (size != 0 && !::ReadFile(pipe, into.data(), low_half(into.size()), &size, nullptr)) return {};
  return size;
}

bool capture_pipe::leave_to_relay() {
  close();
  return false;
}

}  // namespace logchute::platform
