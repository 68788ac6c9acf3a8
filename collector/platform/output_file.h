// Appending to a log file, a pipe or a device.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "collector/platform/files.h"
#include "logchute/queue.h"

namespace logchute::platform {

// Thrown if another collector has the file or, on Windows, another program blocks renaming it.
class file_in_use : public error {
 public:
  using error::error;
};
// Thrown if the output is a pipe that nobody reads.
class no_listener : public error {
 public:
  using error::error;
};

// Whether spdlog ends its lines with CRLF on this system.
#ifdef _WIN32
constexpr bool lines_end_in_crlf = true;
#else
constexpr bool lines_end_in_crlf = false;
#endif

// Returns the state of the file at `path`, or nothing if there is none. Follows symbolic links.
std::optional<file_state> inspect(const std::string& path);

// A file, pipe or device that is only ever appended to. Failures throw logchute::error.
class output_file : private input_file {
 public:
  // Creates the file if it is missing, and locks it if it is a regular file. Throws file_in_use,
  // with the message `if_locked`, if the file is already locked.
  output_file(const std::string& path, const std::string& if_locked);
  explicit output_file(const std::string& path)
      : output_file(path,
                    path + " is already being written by a collector; give each its own file") {}
  static output_file standard_output() { return standard_stream(1, "standard output"); }
  static output_file standard_error() { return standard_stream(2, "standard error"); }
  output_file(output_file&&) noexcept = default;
  ~output_file();

  using input_file::state;
  // If this throws, some of the bytes may have been written already.
  void append(std::string_view bytes);
  // The most bytes that append() writes completely or not at all, even if this process is killed.
  // It is 0 unless the file is a pipe.
  [[nodiscard]] std::size_t atomic_size() const;
  // Waits until the appended bytes would survive a power cut. Call it only for a regular file.
  void sync();
  // Whether a regular file has these bytes at that offset.
  [[nodiscard]] bool holds(std::uint64_t offset, std::string_view bytes) const;

 private:
  output_file(std::string name, std::intptr_t handle) : input_file(std::move(name), handle) {}
  static output_file standard_stream(int number, const std::string& name);

  [[maybe_unused]] bool allocate_first_ = false;
  std::string held_back_;  // the start of a UTF-8 character whose end a Windows console needs
};

}  // namespace logchute::platform
