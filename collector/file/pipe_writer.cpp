#include "collector/file/pipe_writer.h"

#include <utility>

namespace logchute {

void pipe_writer::append(std::string_view bytes) {
  constexpr std::size_t none = std::string_view::npos;
  while (!bytes.empty()) {
    const std::size_t room = atomic_size_ - held_.size();
    const std::size_t end = in_long_line_ ? bytes.find('\n') : bytes.substr(0, room).rfind('\n');
    if (end != none) {
      const std::string_view lines = bytes.substr(0, end + 1);
      bytes.remove_prefix(lines.size());
      held_.empty() ? write_(lines) : write_(std::exchange(held_, {}).append(lines));
      if (std::exchange(in_long_line_, false)) on_long_line_(false);
    } else if (in_long_line_) {
      write_(std::exchange(bytes, {}));
    } else if (bytes.size() <= room) {
      held_ += std::exchange(bytes, {});
    } else {
      in_long_line_ = true;
      on_long_line_(true);
      finish();
    }
  }
}

void pipe_writer::finish() {
  if (!held_.empty()) write_(std::exchange(held_, {}));
}

}  // namespace logchute
