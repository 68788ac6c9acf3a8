// The journal's format, version 2. docs/internals/journal-format.md describes each byte.
//
//   journal   a folder of segments, and a draft
//   segment   a file of chunks, named after the position where it starts
//   draft     the newest records, in small chunks, until there are enough to compress well
//   chunk     chunk_header | zstd frames, which hold some consecutive records of one queue
//   range     neighbouring chunks of one file, queue and generation, with no gap among them
//
// There is no index. A header can be recognised at any offset, so a reader can use binary search
// and can skip damage. Each header also summarises its range up to that chunk.
#pragma once

#include <cstdint>
#include <string_view>

#include "collector/records/record_batch.h"
#include "shared/record/record.h"

namespace logchute {

constexpr std::int64_t ns_per_second = 1'000'000'000;

// The range of times, levels and sizes in some records, so that a reader can skip them unread.
struct chunk_summary {
  std::int64_t earliest_ns = INT64_MAX;
  std::int64_t latest_ns = INT64_MIN;
  std::uint32_t levels = 0;   // bit N if a record has level N; loss_bit if records were lost
  std::uint32_t largest = 0;  // the largest record body, not counting unformatted log calls

  static constexpr std::uint32_t loss_bit = 1U << 7;

  void add(const chunk_summary& more) {
    earliest_ns = std::min(earliest_ns, more.earliest_ns);
    latest_ns = std::max(latest_ns, more.latest_ns);
    levels |= more.levels;
    largest = std::max(largest, more.largest);
  }
};

// The header is a zstd "skippable frame", so `zstd --test` can check a segment. Later versions must
// keep its size, and its fields up to `version`.
struct chunk_header {
  static constexpr std::string_view signature{"\x5c\x2a\x4d\x18\x98\0\0\0", 8};
  static constexpr std::uint32_t this_version = 2;
  // The limit on plain_size, if the chunk has columns.
  static constexpr std::uint64_t largest_with_columns = 4 * MiB;

  std::uint64_t frame = 0;     // holds `signature`
  std::uint64_t checksum = 0;  // of the rest of the header; see checksum_of()
  std::uint32_t version = this_version;
  // The stored size of the first frame (column_format.h), or 0 if the frames hold plain entries. In
  // version 1, the size of the column of numbers.
  std::uint32_t directory_size = 0;
  std::uint64_t stored_size = 0;  // of the frames
  std::uint64_t plain_size = 0;   // of the decoded entries; with columns, an upper limit

  std::uint64_t generation = 0;
  std::uint64_t ordinal = 0;
  std::uint64_t next_ordinal = 0;
  std::uint64_t queue = 0;  // the random number that identifies the queue
  std::uint64_t first_seq = 0;
  std::uint64_t next_seq = 0;
  chunk_summary summary;

  // These describe the chunk's range, from its start up to and including this chunk.
  std::uint64_t range_offset = 0;
  std::uint64_t range_ordinal = 0;
  std::uint64_t range_seq = 0;
  chunk_summary range_summary;
};
static_assert(sizeof(chunk_header) == 160 && sizeof(chunk_summary) == 24);

// The checksum includes the journal's identity and the header's offset, so that logged text can
// never be mistaken for a header.
std::uint64_t checksum_of(const chunk_header& header, std::uint64_t journal, std::uint64_t offset);

enum class call_form : std::uint8_t { unformatted, formatted };

// Sets `into` to the chunk's records. False if the frames are damaged.
[[nodiscard]] bool decode_chunk(const chunk_header& header, std::string_view frames, call_form form,
                                record_batch& into);

}  // namespace logchute
