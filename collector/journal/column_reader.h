// Reads the zstd frames of a journal chunk (column_format.h). The first frame, the *directory*,
// describes the columns. Any other frame is read only when a column's values are needed.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <tuple>

#include "collector/base/compression.h"
#include "collector/journal/column_format.h"
#include "collector/journal/pooled.h"

namespace logchute {

// Appends the `size` bytes at this offset among a chunk's frames, or fewer if they are not there.
using frame_source = std::function<void(std::uint64_t offset, std::size_t size, byte_buffer& into)>;
// The bytes must outlive the result.
frame_source frames_in(std::string_view bytes);

// One column's text, or its numbers split into byte planes. column_reader::open() gives the bytes.
struct stored_bytes {
  const char* data;  // null until the frame has been decompressed
  std::size_t size;
  std::uint64_t frame_at = 0;
  std::size_t frame_size = 0;
};

// The columns whose values later columns may refer to (shared_writer.h).
template <class Column>
struct earlier_columns {
  std::vector<Column*> columns;
  // The index of each column's first value if all columns were joined, and then the total count.
  std::vector<std::size_t> starts{0};
};
class stored_numbers;
class stored_texts;

// The input need not be trusted: the reader throws damaged_columns if the input is invalid. Memory
// use is bounded by a multiple of `chunk_size`, the records' size according to the chunk's header.
// All returned views and allocations stay valid as long as the reader exists.
class column_reader {
 public:
  column_reader(frame_source frames, std::size_t directory_size, std::size_t chunk_size);

  // These read the next number from the chunk's directory.
  std::uint64_t number() { return take_number(numbers_); }
  std::uint64_t signed_number() { return from_zigzag(number()); }
  // Like number(), but throws damaged_columns if the result is over `most`.
  std::size_t count(std::size_t most) {
    const std::uint64_t value = number();
    require_sound(value <= most);
    return static_cast<std::size_t>(value);
  }
  std::string_view name() { return take_bytes(texts_, number()); }
  stored_bytes text();
  stored_bytes planes(std::size_t size);

  std::string_view open(stored_bytes& bytes);

  template <class Column>
  earlier_columns<Column>& earlier() {
    return std::get<earlier_columns<Column>>(earlier_);
  }
  // Reserves `count` consecutive ids for stored_texts::id_of(), and returns the first.
  std::uint64_t take_ids(std::size_t count) { return std::exchange(next_id_, next_id_ + count); }

  // Allocates an array. Elements that are numbers or pointers are not initialised.
  template <class T>
  std::span<T> allocate(std::size_t count) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= 8);
    T* const first = static_cast<T*>(allocate_bytes(std::uint64_t{count} * sizeof(T[1])));
    std::uninitialized_default_construct_n(first, count);
    return {first, count};
  }
  template <class T>
  std::span<T> copy(std::span<T> values) {
    const std::span<T> kept = allocate<T>(values.size());
    std::ranges::copy(values, kept.begin());
    return kept;
  }
  template <class T, class... Args>
  T& make(Args&&... args) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= 8);
    return *new (allocate_bytes(sizeof(T))) T(std::forward<Args>(args)...);
  }

 private:
  struct workspace {
    [[nodiscard]] std::size_t memory() const;

    decompressor zstd;
    byte_buffer frame;
    byte_buffer directory;
    std::vector<byte_buffer> blocks;
  };

  void* allocate_bytes(std::uint64_t size) {
    size = round_up(size, 8);
    if (size >= free_.size()) take_block(size);
    char* const start = free_.data();
    free_ = free_.subspan(static_cast<std::size_t>(size));
    return start;
  }
  void take_block(std::uint64_t least_size);
  stored_bytes next_frame(std::uint64_t size);
  std::string_view read_frame(std::uint64_t at, std::size_t size);

  frame_source frames_;
  std::uint64_t next_frame_at_;
  std::string_view numbers_;
  std::string_view texts_;
  std::tuple<earlier_columns<stored_numbers>, earlier_columns<stored_texts>> earlier_;
  std::uint64_t next_id_ = 0;

  pooled<workspace> workspace_;
  std::uint64_t memory_left_;
  std::size_t blocks_used_ = 0;
  std::span<char> free_;  // the unused end of the current block of memory
};

}  // namespace logchute
