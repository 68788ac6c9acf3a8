// Gives the storage of a queue's unused blocks back to the system. The "primary" blocks are the
// first blocks, which get storage when the queue is opened. The first few of them are "spare": only
// error records may use them. The other blocks, the "reserve", get storage when they are needed.
//
// Each block has a row in a table, with its state and its owner. To "claim" a block is to become
// its owner. Each block also has a "taken bit" in a bitmap, and writers skip blocks whose bit is
// set.
#include "shared/queue/storage.h"

#include <vector>

#include "logchute/detail/crash_point.h"
#include "shared/queue/allocator.h"

namespace logchute {

void give_back_storage(const mapped_queue& queue, std::span<const std::uint32_t> blocks,
                       layout::owner_id owner) {
  using layout::block_state;
  const auto claim = [&](std::uint32_t block) {
    const layout::block_word word = queue.word(block);
    std::uint64_t seen = word.bits();
    return word.unused() && queue.block(block).word.compare_exchange_strong(
                                seen, layout::block_word(block_state::claimed, owner).bits());
  };
  const layout::geometry& geometry = queue.geometry();
  const auto longest_run = static_cast<std::uint32_t>(4 * MiB / geometry.block_size);
  for (auto next = blocks.begin(); next != blocks.end();) {
    const std::uint32_t first = *next;
    std::uint32_t end = first;
    while (next != blocks.end() && *next == end && end - first < longest_run && claim(*next++)) {
      ++end;
    }
    queue.give_back_storage(geometry.block_at(first), geometry.block_at(end));
    LOGCHUTE_CRASH_POINT("sweep.trimmed");
    for (std::uint32_t block = first; block < end; ++block) {
      queue.block(block).ticket.store(0, relaxed);
      give_back(queue, block, block_state::unbacked);
    }
  }
}

void give_back_all_storage(const mapped_queue& queue, layout::owner_id owner) {
  if (!platform::mapping::can_give_back()) return;
  const layout::geometry& geometry = queue.geometry();
  std::vector<std::uint32_t> unused;
  // Two groups of `kept` blocks keep their storage, in case the file system is full later: spare
  // blocks for error records, and ordinary blocks for all other records.
  const auto kept = static_cast<std::uint32_t>(
      queue.marked_deleted() ? 0 : std::max<std::uint64_t>(128 * KiB / geometry.block_size, 1));
  const std::uint32_t end = queue.back_table() ? geometry.blocks : geometry.primary_blocks;
  for (std::uint32_t block = kept; block < end; ++block) {
    if (block >= geometry.spare_blocks() && block < geometry.spare_blocks() + kept) continue;
    // A primary block has storage even if it has never been used.
    if (block < geometry.primary_blocks || queue.word(block).state() == layout::block_state::free) {
      unused.push_back(block);
    }
  }
  // From now on, a writer allocates the storage of each block that it claims.
  queue.header().primary_backed.store(0);
  give_back_storage(queue, unused, owner);
  queue.header().primary_backed.store(0);  // in case a process opened the queue meanwhile
}

// Frees the storage of the reserve blocks' table rows. Claiming the blocks cannot keep writers
// away, because a claim is stored in the row that is being freed. So this sets the blocks' taken
// bits instead, and a new writer then skips their rows. If this process dies meanwhile, the next
// reader treats those bits as damage, and clears them.
bool give_back_reserve_table(const mapped_queue& queue) {
  const layout::geometry& geometry = queue.geometry();
  const std::uint32_t first = round_up(std::max(geometry.primary_blocks, layout::robust_ids), 64);
  const std::uint32_t end = geometry.blocks / 64 * 64;
  if (!platform::mapping::can_give_back() || first >= end || !queue.back_table()) return false;

  std::uint32_t marked = first;
  for (std::uint64_t none = 0;
       marked < end && queue.taken()[marked / 64].compare_exchange_strong(none, UINT64_MAX);) {
    marked += 64;
  }
  bool unused = marked == end && (queue.marked_deleted() || !queue.has_writers());
  for (std::uint32_t block = first; unused && block < end; ++block) {
    unused = queue.word(block).bits() == 0;
  }
  if (unused) {
    const auto row_at = [&](std::uint64_t block) {
      return geometry.table_at() + block * sizeof(layout::block);
    };
    queue.give_back_storage(row_at(first), row_at(end));
  }
  // Clear the taken bits that were set above. Keep the bit of any block that a writer had claimed
  // before they were set.
  for (std::uint32_t block = first; block < marked; block += 64) {
    queue.taken()[block / 64].store(0);
    for (std::uint32_t each = block; !unused && each < block + 64; ++each) {
      if (!queue.word(each).unused())
        queue.taken()[block / 64].fetch_or(std::uint64_t{1} << each % 64);
    }
  }
  return unused;
}

}  // namespace logchute
