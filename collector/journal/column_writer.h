// Writes a journal chunk's zstd frames: a directory of columns, and the large columns
// (column_format.h).
#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>

#include "collector/base/compression.h"
#include "collector/journal/column_format.h"
#include "collector/journal/earlier_values.h"
#include "shared/util/varint.h"

namespace logchute {

class column_writer {
 public:
  void number(std::uint64_t value) { numbers_.end_at(put_varint(numbers_.room(10), value)); }
  // For a difference, or another number that may be negative.
  void signed_number(std::uint64_t value) { number(to_zigzag(value)); }
  // Stores the size and the bytes in the directory, however long they are.
  void name(std::string_view bytes);
  // Stores the size and the bytes. A long text gets a frame of its own.
  void text(std::string_view bytes);
  // Stores byte planes (number_writer.h) of `plane_size` bytes each. Their size is not stored.
  void planes(std::string_view bytes, std::size_t plane_size);

  // Appends all frames to `out`, and empties the writer. Returns the size of the directory's frame.
  std::size_t finish(byte_buffer& out);

  template <class Value>
  earlier_values<Value>& earlier() {
    return std::get<earlier_values<Value>>(earlier_);
  }
  // For a chunk that has no columns.
  compressor& text_compressor() { return for_texts_; }

 private:
  compressor for_planes_ = compressor::for_byte_planes();
  compressor for_texts_{1};
  byte_buffer numbers_;
  byte_buffer texts_;
  byte_buffer frames_;
  std::tuple<earlier_values<std::uint64_t>, earlier_values<std::string_view>> earlier_;
};

}  // namespace logchute
