#include "collector/journal/column_reader.h"

namespace logchute {

// The worst real case is a text of one-digit words: each takes a few numbers and views to decode.
column_reader::column_reader(std::string_view directory_frame, std::string_view frames,
                             std::size_t chunk_size)
    : memory_left_(128 * std::uint64_t{chunk_size} + 64 * KiB), frames_(frames) {
  // Most directories are small, and zstd says so quickly if this one is not.
  byte_buffer& directory = buffers_.emplace_back();
  const std::size_t most = 4 * chunk_size + KiB;
  require_sound(decompress(directory_frame, std::min<std::size_t>(most, 32 * KiB), directory) ||
                decompress(directory_frame, most, directory));
  texts_ = directory.view();
  numbers_ = take_bytes(texts_, take_number(texts_));
}

std::size_t column_reader::count(std::size_t most) {
  const std::uint64_t value = number();
  require_sound(value <= most);
  return static_cast<std::size_t>(value);
}

std::string_view column_reader::text() {
  const std::uint64_t size = number();
  return size < least_text_for_frame ? take_bytes(texts_, size) : next_frame(size);
}

std::string_view column_reader::planes(std::size_t size) {
  return size < least_planes_for_frame ? take_bytes(numbers_, size) : next_frame(size);
}

std::string_view column_reader::next_frame(std::uint64_t size) {
  spend(size);
  byte_buffer& bytes = buffers_.emplace_back();
  require_sound(decompress(take_bytes(frames_, number()), static_cast<std::size_t>(size), bytes) &&
                bytes.size() == size);
  return bytes.view();
}

char* column_reader::allocate(std::uint64_t size) {
  spend(size);
  return buffers_.emplace_back().room(static_cast<std::size_t>(size) + 1);
}

void column_reader::spend(std::uint64_t size) {
  require_sound(size <= memory_left_);
  memory_left_ -= size;
}

}  // namespace logchute
