// Compresses rotated files and the journal with zstd. Only one thread at a time may use a
// compressor. Failures throw logchute::error.
#pragma once

#include <zstd.h>

#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "shared/util/byte_buffer.h"

namespace logchute {

// Makes zstd frames that have a checksum, and appends them to `out`.
class compressor {
 public:
  explicit compressor(int level = 1);
  // For bytes in which some values are more frequent than others, but short sequences repeat only
  // by chance. It spends little time on looking for repeats.
  static compressor for_byte_planes();

  // Adds bytes to the current frame, and leaves it open.
  void add(std::string_view bytes, byte_buffer& out) { feed(bytes, ZSTD_e_continue, out); }
  // Like add(), but also ends the zstd block, so that later bytes are coded with their own
  // statistics.
  void add_block(std::string_view bytes, byte_buffer& out) { feed(bytes, ZSTD_e_flush, out); }
  // Adds the last bytes, and ends the frame.
  void finish(std::string_view bytes, byte_buffer& out) { feed(bytes, ZSTD_e_end, out); }

 private:
  void feed(std::string_view bytes, ZSTD_EndDirective how, byte_buffer& out);

  std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context_;
};

// A decompressor is slow to make, so reuse it for many small frames.
class decompressor {
 public:
  decompressor();
  // Returns the size of the frame's contents. Nothing if the frame is damaged or `to` is too small.
  std::optional<std::size_t> decompress(std::string_view frame, std::span<char> to);

 private:
  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context_;
};

// Appends the contents of one frame. False if it is damaged, or holds more than `most` bytes.
bool decompress(std::string_view frame, std::size_t most, byte_buffer& out);

}  // namespace logchute
