#include "shared/queue/block_cursor.h"

namespace logchute {

bool block_cursor::has_size_of_its_kind(const entry_header& header) {
  const bool chained = (header.flags & entry_flag::chained) != 0;
  if (header.kind == entry_kind::loss) return !chained && header.size == sizeof(loss_body);
  return !chained || header.size == sizeof(layout::chain_body);
}

// Finds where the damaged bytes end, which is at the next intact entry. That entry's index within
// the block tells how many entries were lost. The damaged range also needs an order number
// (`key_`), so that it can be sorted among the entries of other blocks. It gets the number of that
// next entry or, if no intact entry follows, of the previous entry.
void block_cursor::measure_damage() {
  after_ = end_;
  for (std::uint32_t offset = at_.offset + 8; offset < end_.offset && readable(); offset += 8) {
    entry_header next{};
    if (read_entry(offset, end_.offset, next) && next.index > at_.entries &&
        next.index - at_.entries <= (offset - at_.offset) / sizeof next) {
      after_ = {offset, next.index};
      key_ = next.order;
      break;
    }
  }
  damaged_ = after_.entries > at_.entries ? after_.entries - at_.entries : 1;
}

block_position block_cursor::find_end(std::uint32_t block_size) const {
  block_position end = end_;
  for (entry_header header{};
       read_entry(end.offset, block_size, header) && header.index == end.entries;) {
    end = {end.offset + footprint(header), end.entries + 1};
  }
  return end;
}

}  // namespace logchute
