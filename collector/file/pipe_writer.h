// Writes text to a pipe so that a crash of this process leaves only whole lines in it. A write of
// up to `atomic_size` bytes is all or nothing, so lines are grouped into writes of at most that
// size. Only a longer line can be left unfinished. The caller is told when one starts and ends.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace logchute {

class pipe_writer {
 public:
  // on_long_line(true) is called before the first byte of a long line, and on_long_line(false)
  // after its last.
  pipe_writer(std::size_t atomic_size, std::function<void(std::string_view)> write,
              std::function<void(bool)> on_long_line)
      : atomic_size_(atomic_size),
        write_(std::move(write)),
        on_long_line_(std::move(on_long_line)) {}

  // The bytes may start and end anywhere in a line.
  void append(std::string_view bytes);
  // Writes any buffered text, which is a last line that has no line end.
  void finish();

 private:
  std::size_t atomic_size_;
  std::function<void(std::string_view)> write_;
  std::function<void(bool)> on_long_line_;
  std::string held_;  // the start of a line that may still turn out to be short
  bool in_long_line_ = false;
};

}  // namespace logchute
