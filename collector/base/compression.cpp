#include "collector/base/compression.h"

#define ZSTD_STATIC_LINKING_ONLY  // for ZSTD_c_literalCompressionMode
#include <zstd.h>

#include "logchute/queue.h"

namespace logchute {
namespace {

std::size_t zstd_result(std::size_t code) {
  if (ZSTD_isError(code) == 0) return code;
  throw error(std::string("cannot compress: ") + ZSTD_getErrorName(code));
}

}  // namespace

void compressor::feed(std::string_view bytes, ZSTD_EndDirective how, byte_buffer& out) {
  ZSTD_inBuffer from{bytes.data(), bytes.size(), 0};
  for (bool more = true; more;) {
    const std::size_t room = ZSTD_compressBound(std::min<std::size_t>(bytes.size(), 4 * MiB));
    ZSTD_outBuffer to{out.room(room), room, 0};
    const std::size_t held_back =
        zstd_result(ZSTD_compressStream2(context_.get(), &to, &from, how));
    out.end_at(static_cast<char*>(to.dst) + to.pos);
    more = how != ZSTD_e_continue ? held_back != 0 : from.pos < from.size;
  }
}

compressor::compressor(int level) : context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!context_) throw std::bad_alloc();
  zstd_result(ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, level));
  zstd_result(ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1));
}

compressor compressor::for_byte_planes() {
  compressor result(-32);  // at this level, zstd looks for a repeat at about every 32nd byte
  ZSTD_CCtx* const context = result.context_.get();
  zstd_result(ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, 7));
  zstd_result(ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, 10));
  // Negative levels normally leave out Huffman coding, which does most of the work here.
  zstd_result(ZSTD_CCtx_setParameter(context, ZSTD_c_literalCompressionMode, 1));
  return result;
}

decompressor::decompressor() : context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  if (!context_) throw std::bad_alloc();
}

std::optional<std::size_t> decompressor::decompress(std::string_view frame, std::span<char> to) {
  const std::size_t size =
      ZSTD_decompressDCtx(context_.get(), to.data(), to.size(), frame.data(), frame.size());
  return ZSTD_isError(size) != 0 ? std::nullopt : std::optional(size);
}

bool decompress(std::string_view frame, std::size_t most, byte_buffer& out) {
  char* const to = out.room(most);
  const auto size = decompressor().decompress(frame, {to, most});
  if (size) out.end_at(to + *size);
  return size.has_value();
}

}  // namespace logchute
