#include "collector/journal/column_reader.h"

namespace logchute {
namespace {

constexpr std::size_t block_size = 512 * KiB;

}  // namespace

frame_source frames_in(std::string_view bytes) {
  return [bytes](std::uint64_t offset, std::size_t size, byte_buffer& into) {
    if (offset < bytes.size()) into.append(bytes.substr(static_cast<std::size_t>(offset), size));
  };
}

std::size_t column_reader::workspace::memory() const {
  std::size_t total = frame.capacity() + directory.capacity();
  for (const byte_buffer& each : blocks) total += each.capacity();
  return total;
}

// The memory limit allows for the worst valid case: a text made of one-digit words, each of which
// needs a few integers and string views when it is decoded.
column_reader::column_reader(frame_source frames, std::size_t directory_size,
                             std::size_t chunk_size)
    : frames_(std::move(frames)),
      next_frame_at_(directory_size),
      memory_left_(128 * std::uint64_t{chunk_size} + 2 * block_size) {
  const std::string_view frame = read_frame(0, directory_size);
  const std::size_t most = 4 * chunk_size + KiB;
  // The frame does not say how large the directory is. Most are small.
  for (std::size_t room = 256 * KiB;; room *= 4) {
    const std::span to(workspace_->directory.room(room), std::min(room, most));
    if (const auto size = workspace_->zstd.decompress(frame, to)) {
      texts_ = {to.data(), *size};
      break;
    }
    require_sound(room < most);
  }
  numbers_ = take_bytes(texts_, take_number(texts_));
}

stored_bytes column_reader::text() {
  const std::uint64_t size = number();
  if (size >= least_text_for_frame) return next_frame(size);
  return {take_bytes(texts_, size).data(), static_cast<std::size_t>(size)};
}

stored_bytes column_reader::planes(std::size_t size) {
  if (size >= least_planes_for_frame) return next_frame(size);
  return {take_bytes(numbers_, size).data(), size};
}

stored_bytes column_reader::next_frame(std::uint64_t size) {
  require_sound(size <= INT32_MAX);
  const std::size_t frame_size = count(INT32_MAX);
  return {nullptr, static_cast<std::size_t>(size),
          std::exchange(next_frame_at_, next_frame_at_ + frame_size), frame_size};
}

std::string_view column_reader::open(stored_bytes& bytes) {
  if (bytes.data == nullptr) {
    const std::span to = allocate<char>(bytes.size);
    const std::string_view frame = read_frame(bytes.frame_at, bytes.frame_size);
    require_sound(workspace_->zstd.decompress(frame, to) == bytes.size);
    bytes.data = to.data();
  }
  return {bytes.data, bytes.size};
}

std::string_view column_reader::read_frame(std::uint64_t at, std::size_t size) {
  workspace_->frame.clear();
  frames_(at, size, workspace_->frame);
  return workspace_->frame.view();
}

void column_reader::take_block(std::uint64_t least_size) {
  const std::uint64_t wanted = std::max<std::uint64_t>(least_size, block_size);
  require_sound(wanted <= memory_left_);
  memory_left_ -= wanted;
  std::vector<byte_buffer>& blocks = workspace_->blocks;
  if (blocks_used_ == blocks.size()) blocks.emplace_back();
  const auto size = static_cast<std::size_t>(wanted);
  free_ = {blocks[blocks_used_++].room(size), size};
}

}  // namespace logchute
