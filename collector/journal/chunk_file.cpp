#include "collector/journal/chunk_file.h"

#include "logchute/queue.h"

namespace logchute {
namespace {

// A search for a chunk first reads one page, which is enough for the draft file's small chunks.
// Later reads are larger than most chunks.
constexpr std::uint64_t first_window = 4 * KiB;
constexpr std::uint64_t later_window = 64 * KiB;

}  // namespace

std::optional<chunk> chunk_file::recognise(std::string_view bytes, std::uint64_t offset) const {
  if (bytes.size() < sizeof(chunk_header)) return {};
  const auto header = load<chunk_header>(bytes.data());
  if (header.checksum != checksum_of(header, journal_, offset)) return {};
  if (header.version == 0 || header.version > chunk_header::this_version) {
    throw error(path_ + " has records in format " + std::to_string(header.version) +
                ", which a later logchute wrote; upgrade this one");
  }
  const std::uint64_t frames_at = offset + sizeof header;
  if (frames_at > size_ || header.stored_size > size_ - frames_at || header.range_offset > offset ||
      header.range_ordinal > header.ordinal || header.ordinal > header.next_ordinal) {
    return {};
  }
  return chunk{header, journal_, offset};
}

// Reads [from, to) in one piece, and returns the first or the last chunk that starts there.
std::optional<chunk> chunk_file::scan(std::uint64_t from, std::uint64_t to, bool last) const {
  const auto count = static_cast<std::size_t>(to - from + sizeof(chunk_header) - 1);
  byte_buffer buffer;
  char* const start = buffer.room(count);
  const std::string_view bytes(start, file_.read_at(from, start, count));
  std::optional<chunk> result;
  for (std::size_t i = 0; (i = bytes.find(chunk_header::signature, i)) != bytes.npos; ++i) {
    if (auto found = recognise(bytes.substr(i), from + i)) result = found;
    if (result && !last) break;
  }
  return result;
}

std::optional<chunk> chunk_file::at(std::uint64_t offset) const {
  return offset < size_ ? scan(offset, offset + 1, false) : std::nullopt;
}

std::optional<chunk> chunk_file::first_in(std::uint64_t from, std::uint64_t to) const {
  for (auto window = first_window; from < to; from += std::exchange(window, later_window)) {
    if (auto found = scan(from, std::min(to, from + window), false)) return found;
  }
  return {};
}

std::optional<chunk> chunk_file::last_in(std::uint64_t from, std::uint64_t to) const {
  for (auto window = first_window; from < to; window = later_window) {
    const std::uint64_t start = to - std::min(to - from, window);
    if (auto found = scan(start, std::exchange(to, start), true)) return found;
  }
  return {};
}

chunk_file::border chunk_file::bisect(std::uint64_t from, std::uint64_t to,
                                      const condition& holds) const {
  border result;
  while (from < to) {
    const std::uint64_t middle = from + (to - from) / 2;
    const std::optional<chunk> found = first_in(middle, to);
    if (found && !holds(*found)) {
      from = found->end_offset();
      result.before = found;
    } else {
      to = middle;
      if (found) result.after = found;
    }
  }
  return result;
}

void chunk_file::read_frames(const chunk& which, std::uint64_t offset, std::uint64_t size,
                             byte_buffer& into) const {
  if (offset >= which.stored_size) return;
  const auto count = static_cast<std::size_t>(std::min(size, which.stored_size - offset));
  char* const start = into.room(count);
  into.end_at(start + file_.read_at(which.offset + sizeof(chunk_header) + offset, start, count));
}

record_batch_ptr chunk_file::read(const chunk& which, call_form form) const {
  byte_buffer frames;
  read_frames(which, 0, which.stored_size, frames);
  auto records = std::make_shared<record_batch>();
  return decode_chunk(which, frames.view(), form, *records) ? records : nullptr;
}

}  // namespace logchute
