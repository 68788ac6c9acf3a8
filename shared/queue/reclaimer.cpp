// Lets the reader free the queue's blocks, and give their storage back to the system.
//
// A block's "word" is one atomic value with its state and its owner. An owner "claims" an unused
// block before it fills or frees it. A writer holds a "lease" (exclusive use) on a block while it
// appends to it. The "reserve" is the blocks that have storage only while they are needed.
#include "shared/queue/reclaimer.h"

#include <map>

#include "logchute/detail/crash_point.h"
#include "shared/queue/allocator.h"
#include "shared/queue/robust_id.h"
#include "shared/queue/storage.h"

namespace logchute {

using layout::block_state;
using layout::block_word;
// The word of a block that the reader has claimed. A reader that dies can leave a block in this
// state, and the next reader's sweep() then finds it.
constexpr block_word readers_own(block_state::claimed, layout::reader_id);

bool reclaimer::change(std::uint32_t block, block_word from, block_word to) {
  std::uint64_t seen = from.bits();
  return queue_.block(block).word.compare_exchange_strong(seen, to.bits(),
                                                          std::memory_order_acq_rel);
}

void reclaimer::retire(std::uint32_t block) {
  layout::block& entry = queue_.block(block);
  entry.word.store(readers_own.bits(), relaxed);
  LOGCHUTE_CRASH_POINT("release.retiring");
  entry.released.store(0, relaxed);
  give_back(queue_, block, block_state::free);
  LOGCHUTE_CRASH_POINT("release.freed");
  blocks_.forget(block);
  if (block >= queue_.geometry().primary_blocks) {
    reserve_busy_ = true;
    table_given_back_ = false;
  }
}

void reclaimer::sweep() {
  // Maps an owner's id to whether it is dead. The reader's own id counts as dead: this reader holds
  // no block between its calls, so a block with that id was left by an earlier reader.
  std::map<layout::owner_id, bool> verdicts{{layout::reader_id, true}};
  const auto dead = [&](layout::owner_id id) {
    const auto [verdict, is_new] = verdicts.try_emplace(id);
    if (is_new && id >= layout::first_robust_id) {
      // Writers borrow an id in this range for one write at a time. If no write is using the id
      // now, take its blocks away from it, so that the next sweep can free them.
      robust_id::disown_if_unused(queue_, id);
    } else if (is_new) {
      verdict->second = !queue_.alive(id);
    }
    return verdict->second;
  };

  orphans_.clear();
  free_reserve_.clear();
  used_reserve_ = 0;
  const layout::geometry& geometry = queue_.geometry();
  const bool all_rows = !table_given_back_ && queue_.back_table();
  for (std::uint32_t block = 0; block < geometry.blocks; ++block) {
    if (!all_rows && block >= geometry.primary_blocks && !queue_.is_taken(block)) continue;
    const block_word word = queue_.word(block);
    if (word.bits() == 0) continue;
    if (block >= geometry.primary_blocks) ++used_reserve_;
    const block_state state = word.state();
    const bool sensible = makes_sense(word, geometry);

    // Damage or a power cut can clear the bit that marks a block with entries as in use. Set the
    // bit again, or the reader would never read the block.
    if ((word.has_entries() || !sensible) && !queue_.is_taken(block)) {
      queue_.taken()[block / 64].fetch_or(std::uint64_t{1} << block % 64);
    }
    if (!sensible) continue;

    if (state == block_state::free && block >= geometry.primary_blocks) {
      free_reserve_.push_back(block);
    } else if (state == block_state::claimed && !blocks_.knows(block) && dead(word.owner())) {
      orphans_.push_back({block, word, queue_.block(block).generation.load(relaxed)});
    } else if (state == block_state::leased && dead(word.owner())) {
      // End the lease. Any bytes that the dead writer left after used() were never committed, and
      // will be overwritten.
      change(block, word, word.as(block_state::open));
      LOGCHUTE_CRASH_POINT("sweep.lease_ended");
    } else if (block_watch::watched* idle = blocks_.find(block);
               state == block_state::open && idle != nullptr && !std::exchange(idle->grew, false) &&
               idle->finished() && idle->released == word.used() &&
               change(block, word, readers_own)) {
      retire(block);
    }
  }
}

void reclaimer::free_orphans() {
  for (const auto& [block, word, generation] : orphans_) {
    if (!blocks_.knows(block) && queue_.block(block).generation.load(relaxed) == generation &&
        change(block, word, readers_own)) {
      retire(block);
    }
  }
  orphans_.clear();
}

void reclaimer::trim_reserve(bool even_if_busy) {
  const bool busy = std::exchange(reserve_busy_, false) && !even_if_busy;
  // An observer, such as `logchute dump`, may still be reading a freed block, and could crash if
  // the block's storage went away.
  if (busy || queue_.locked(layout::lock_byte::observers)) return;
  trim_unbacked_blocks();
  give_back_storage(queue_, free_reserve_, layout::reader_id);
  if (!queue_.marked_deleted()) {
    table_given_back_ = false;
    return;
  }
  if (queue_.header().primary_backed.load(relaxed) == 1) {
    give_back_all_storage(queue_, layout::reader_id);
  }
  if (!table_given_back_ && used_reserve_ == 0) table_given_back_ = give_back_reserve_table(queue_);
}

// Frees the storage of reserve blocks that should have none. The kernel allocates storage for the
// whole mapped file if a writer calls mlockall().
void reclaimer::trim_unbacked_blocks() {
  const layout::geometry& geometry = queue_.geometry();
  const auto stray = [&] {
    const std::uint64_t storage = queue_.storage();
    return storage - std::min(storage, geometry.block_at(geometry.primary_blocks + used_reserve_));
  };
  if (stray() <= stray_storage_ + 2 * MiB || !queue_.back_table()) return;
  std::vector<std::uint32_t> unbacked;
  for (std::uint32_t block = geometry.primary_blocks; block < geometry.blocks; ++block) {
    if (queue_.word(block).bits() == 0) unbacked.push_back(block);
  }
  give_back_storage(queue_, unbacked, layout::reader_id);
  stray_storage_ = stray();
}

}  // namespace logchute
