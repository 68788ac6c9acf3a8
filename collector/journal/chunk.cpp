#include "collector/journal/chunk.h"

#include <cstddef>

#include "collector/journal/entry_rebuilder.h"
#include "collector/journal/version_1.h"
#include "shared/util/hash.h"

namespace logchute {
namespace {

// No valid data compresses better than this: zstd needs at least 4 bytes for each 128 KiB.
constexpr std::uint64_t best_ratio = 32 * KiB;

}  // namespace

std::uint64_t checksum_of(const chunk_header& header, std::uint64_t journal, std::uint64_t offset) {
  return hash(bytes_of(header).substr(offsetof(chunk_header, version)), journal + offset);
}

bool decode_chunk(const chunk_header& header, std::string_view frames, call_form form,
                  record_batch& into) try {
  into = {header.queue, header.first_seq, header.next_seq};
  const bool has_columns = header.directory_size != 0;
  if (header.plain_size >
      (has_columns ? chunk_header::largest_with_columns : frames.size() * best_ratio)) {
    return false;
  }
  const auto size = static_cast<std::size_t>(header.plain_size);
  if (!has_columns) return decompress(frames, size, into.bytes) && into.bytes.size() == size;
  if (header.version == 1) return decode_version_1(header, frames, into.bytes);

  stored_chunk columns(header, frames_in(frames));
  into.bytes.room(size);
  entry_rebuilder rebuilt(columns, form, into);
  columns.each_row([](std::size_t) { return true; },
                   [&](const stored_chunk::row& each, std::size_t) { rebuilt.add(each); });
  return true;
} catch (const damaged_columns&) {
  return false;
}

}  // namespace logchute
