#include "collector/base/line_splitter.h"

#include "shared/record/cut_marker.h"
#include "shared/util/bytes.h"
#include "shared/util/utf8.h"

namespace logchute {

void line_splitter::add(std::string_view bytes) {
  for (std::size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos;) {
    keep(bytes.substr(0, end));
    end_line();
    bytes.remove_prefix(end + 1);
  }
  keep(bytes);
}

void line_splitter::finish() {
  if (size_ != 0) end_line();
}

void line_splitter::keep(std::string_view piece) {
  constexpr std::size_t fits_every_queue = 4 * KiB;
  if (piece.empty()) return;
  ends_in_return_ = piece.ends_with('\r');
  size_ += piece.size();
  if (size_ > fits_every_queue && longest_ == 0) longest_ = ask_longest_();
  // Reserve the largest size at once, since a growing string briefly needs memory for two copies.
  // Unused pages cost no memory.
  if (line_.size() > MiB && line_.capacity() < longest_) line_.reserve(longest_);
  line_ += longest_ == 0 ? piece : piece.substr(0, longest_ - line_.size());
}

void line_splitter::end_line() {
  if (ends_in_return_) --size_;
  if (size_ <= line_.size()) {
    line_.resize(static_cast<std::size_t>(size_));
  } else {
    line_.resize(cut_near(line_, longest_ - longest_cut_marker));
    line_ += cut_marker(size_ - line_.size());
  }
  on_line_(line_);
  line_.clear();
  if (line_.capacity() > MiB) line_.shrink_to_fit();
  size_ = 0;
  ends_in_return_ = false;
}

}  // namespace logchute
