// The buffer into which records are rendered.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "shared/util/byte_buffer.h"

namespace logchute {

// Gathers rendered text into large writes. Its memory stays bounded, whatever the size of a record.
class output {
 public:
  using write_callback = std::function<void(std::string_view)>;

  // A piece of this size or more is written directly, without being copied to the buffer.
  static constexpr std::size_t large_piece = 64 * KiB;

  explicit output(write_callback write) : write_(std::move(write)) {}

  // For small pieces: write at most `count` bytes at the returned address, then call end_at().
  char* room(std::size_t count) {
    if (buffer_.size() >= MiB) [[unlikely]] {
      flush();
    }
    return buffer_.room(count);
  }
  void end_at(const char* end) { buffer_.end_at(end); }

  void append(std::string_view text) {
    if (text.size() < large_piece) [[likely]] {
      end_at(put(room(text.size()), text));
    } else {
      flush();
      flushed_ += text.size();
      write_(text);
    }
  }

  void flush() {
    const std::string_view pending = buffer_.view();
    buffer_.clear();  // first, so that nothing is written twice if the callback throws
    flushed_ += pending.size();
    if (!pending.empty()) write_(pending);
  }

  // Returns how many bytes have been appended in all, flushed or not.
  [[nodiscard]] std::uint64_t size() const { return flushed_ + buffer_.size(); }

 private:
  write_callback write_;
  byte_buffer buffer_;
  std::uint64_t flushed_ = 0;
};

// Returns all that print(output&) writes.
template <class Print>
std::string printed_by(Print print) {
  std::string text;
  output out([&](std::string_view bytes) { text += bytes; });
  print(out);
  out.flush();
  return text;
}

}  // namespace logchute
