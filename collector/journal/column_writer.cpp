#include "collector/journal/column_writer.h"

namespace logchute {
namespace {

// Fewer bytes than this get no zstd block of their own, since each block stores a table of codes.
constexpr std::size_t least_for_block = 128;

}  // namespace

void column_writer::name(std::string_view bytes) {
  number(bytes.size());
  texts_.append(bytes);
}

void column_writer::text(std::string_view bytes) {
  if (bytes.size() < least_text_for_frame) return name(bytes);
  const std::size_t start = frames_.size();
  for_texts_.finish(bytes, frames_);
  number(bytes.size());
  number(frames_.size() - start);
}

void column_writer::planes(std::string_view bytes, std::size_t plane_size) {
  if (bytes.size() < least_planes_for_frame) return numbers_.append(bytes);
  const std::size_t start = frames_.size();
  while (plane_size >= least_for_block && bytes.size() > plane_size) {
    for_planes_.add_block(take_bytes(bytes, plane_size), frames_);
  }
  for_planes_.finish(bytes, frames_);
  number(frames_.size() - start);
}

std::size_t column_writer::finish(byte_buffer& out) {
  const std::size_t start = out.size();
  char size[10];
  for_texts_.add({size, put_varint(+size, numbers_.size())}, out);
  if (numbers_.size() >= least_for_block) {
    for_texts_.add_block(numbers_.view(), out);
  } else {
    for_texts_.add(numbers_.view(), out);
  }
  for_texts_.finish(texts_.view(), out);
  const std::size_t directory_size = out.size() - start;
  out.append(frames_.view());
  numbers_.clear();
  texts_.clear();
  frames_.clear();
  earlier<std::uint64_t>().clear();
  earlier<std::string_view>().clear();
  return directory_size;
}

}  // namespace logchute
