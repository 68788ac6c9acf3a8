#include "collector/journal/version_1.h"

#include <vector>

#include "collector/base/compression.h"
#include "collector/journal/column_format.h"

namespace logchute {
namespace {

constexpr std::size_t time_size = sizeof(std::uint64_t);

bool has_log_header(const entry_header& header) {
  return header.kind == entry_kind::log && header.size >= sizeof(log_header);
}

}  // namespace

bool decode_version_1(const chunk_header& stored, std::string_view frames, byte_buffer& plain) {
  const auto plain_size = static_cast<std::size_t>(stored.plain_size);
  byte_buffer columns;
  if (!decompress(frames, 2 * plain_size, columns) || stored.directory_size > columns.size()) {
    return false;
  }
  std::string_view numbers = columns.view().substr(0, stored.directory_size);
  std::string_view texts = columns.view().substr(stored.directory_size);

  plain.room(plain_size);
  std::uint64_t left = plain_size;
  std::uint64_t time = 0;
  std::vector<std::string_view> origins{{}};
  for (std::uint64_t seq = stored.first_seq; !numbers.empty(); ++seq) {
    const std::uint64_t code = take_varint(numbers).value_or(0);
    entry_header header{seq, static_cast<std::uint32_t>(code / 2), entry_kind::log, 0, 0};
    if (code % 2 != 0) {
      const std::uint64_t kind = take_varint(numbers).value_or(0);
      header.kind = static_cast<entry_kind>(kind & 0xff);
      header.flags = static_cast<std::uint8_t>(kind >> 8);
      header.order = seq += from_zigzag(take_varint(numbers).value_or(0));
    }
    if (entry_size(header.size) > left) return false;
    left -= entry_size(header.size);

    char* to = append_entry(plain, header);
    std::size_t text_size = header.size;
    if (has_log_header(header)) {
      to = store(to, time += from_zigzag(take_varint(numbers).value_or(0)));
      text_size -= time_size;
      const std::uint64_t known = take_varint(numbers).value_or(0);
      if (known >= origins.size() || origins[known].size() > text_size) return false;
      to = put(to, origins[known]);
      text_size -= origins[known].size();
      if (known == 0) origins.push_back(texts.substr(0, take_varint(numbers).value_or(0)));
    }
    if (text_size > texts.size()) return false;
    put(to, {texts.data(), text_size});
    texts.remove_prefix(text_size);
  }
  return left == 0;
}

}  // namespace logchute
