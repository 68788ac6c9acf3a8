// Splits bytes into lines of any length, in bounded memory. A line may end in LF or CRLF.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace logchute {

class line_splitter {
 public:
  // on_line() gets each line without its line end. A line that is longer than longest() keeps its
  // start, and ends with the number of bytes cut, in the same form as a cut log message. longest()
  // is called only when a line exceeds 4 KiB.
  line_splitter(std::function<void(std::string_view)> on_line, std::function<std::size_t()> longest)
      : on_line_(std::move(on_line)), ask_longest_(std::move(longest)) {}

  void add(std::string_view bytes);
  // Passes on the line that has begun and has no line end yet, if there is one.
  void finish();

 private:
  void keep(std::string_view piece);
  void end_line();

  std::function<void(std::string_view)> on_line_;
  std::function<std::size_t()> ask_longest_;
  std::size_t longest_ = 0;  // 0 until ask_longest_() has been called

  std::string line_;
  std::uint64_t size_ = 0;  // the line's size so far, including the bytes that were cut
  bool ends_in_return_ = false;
};

}  // namespace logchute
