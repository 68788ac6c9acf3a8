#include "collector/journal/chunk.h"

#include <cstddef>

#include "collector/journal/chunk_decoder.h"
#include "collector/journal/chunk_directory.h"
#include "collector/journal/version_1.h"
#include "shared/util/hash.h"

namespace logchute {
namespace {

// No chunk with columns has more records than this many bytes.
constexpr std::uint64_t largest_with_columns = 4 * MiB;
// zstd needs 4 bytes at least for each 128 KiB.
constexpr std::uint64_t best_ratio = 32 * KiB;

}  // namespace

std::uint64_t checksum_of(const chunk_header& header, std::uint64_t journal, std::uint64_t offset) {
  return hash(bytes_of(header).substr(offsetof(chunk_header, version)), journal + offset);
}

bool decode_chunk(const chunk_header& header, std::string_view frames, record_batch& into) try {
  into = {header.queue, header.first_seq, header.next_seq};
  const bool has_columns = header.directory_size != 0;
  if (header.plain_size > (has_columns ? largest_with_columns : frames.size() * best_ratio)) {
    return false;
  }
  const auto size = static_cast<std::size_t>(header.plain_size);
  if (!has_columns) return decompress(frames, size, into.bytes) && into.bytes.size() == size;
  if (header.version == 1) return decode_version_1(header, frames, into.bytes);

  const std::string_view directory = take_bytes(frames, header.directory_size);
  column_reader columns(directory, frames, size);
  rebuild_records(columns, size, into);
  return true;
} catch (const damaged_columns&) {
  return false;
}

bool may_have_source(const chunk_header& header, std::string_view directory_frame,
                     const source_condition& wanted) try {
  if (header.plain_size > largest_with_columns) return true;
  const auto size = static_cast<std::size_t>(header.plain_size);
  column_reader columns(directory_frame, {}, size);
  const chunk_directory directory(columns, size);
  return std::ranges::any_of(directory.origins, [&](const chunk_directory::origin& each) {
    const std::optional<record> example = directory.example_of(each);
    return !example || wanted(*example);
  });
} catch (const damaged_columns&) {
  return true;
}

}  // namespace logchute
