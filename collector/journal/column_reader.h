// Reads the directory and the frames of a chunk (column_format.h).
#pragma once

#include <deque>
#include <tuple>

#include "collector/base/compression.h"
#include "collector/journal/column_format.h"

namespace logchute {

// Takes any bytes. Its memory is bounded by a multiple of `chunk_size`, the size that the chunk's
// header gives for its records. All views stay valid as long as the reader.
class column_reader {
 public:
  // `frames` are those that follow the directory's.
  column_reader(std::string_view directory_frame, std::string_view frames, std::size_t chunk_size);

  std::uint64_t number() { return take_number(numbers_); }
  std::uint64_t signed_number() { return from_zigzag(number()); }
  // A number that says how many of something there are.
  std::size_t count(std::size_t most);
  std::string_view name() { return take_bytes(texts_, number()); }
  std::string_view text();
  std::string_view planes(std::size_t size);

  template <class Value>
  std::vector<Value>& earlier() {
    return std::get<std::vector<Value>>(earlier_);
  }

  // Memory that lasts as long as the reader.
  char* allocate(std::uint64_t size);
  // Call before allocating other memory whose size comes from the chunk.
  void spend(std::uint64_t size);

 private:
  std::string_view next_frame(std::uint64_t size);

  std::uint64_t memory_left_;
  std::deque<byte_buffer> buffers_;
  std::string_view numbers_;
  std::string_view texts_;
  std::string_view frames_;
  std::tuple<std::vector<std::uint64_t>, std::vector<std::string_view>> earlier_;
};

}  // namespace logchute
