// Keeps track of the blocks that hold entries, for the queue's reader or for an observer, which
// only looks at the queue. A block's "word" is one atomic value with its state and its owner. Its
// "taken bit", in a separate bitmap, is set while the block is in use. A faulty writer can damage
// either.
#include "shared/queue/block_watch.h"

namespace logchute {

using layout::block_state;
using layout::block_word;

bool makes_sense(block_word word, const layout::geometry& geometry) {
  if (word.unused()) return word == block_word(word.state());
  if (word.state() == block_state::claimed) return word == block_word(word.state(), word.owner());
  return word.has_entries() && word.used() <= geometry.block_size &&
         word.entries() <= word.used() / sizeof(entry_header) &&
         (word.entries() != 0 || word.used() == 0) &&
         (word.state() == block_state::leased || word.owner() == 0);
}

block_watch::block_watch(const mapped_queue& queue, bool may_repair)
    : queue_(queue), may_repair_(may_repair), known_(queue.geometry().taken_words()) {}

bool block_watch::refresh(merge& into, std::uint64_t bound) {
  const auto taken = queue_.taken();
  for (std::uint32_t word = 0; word < taken.size(); ++word) {
    std::uint64_t fresh = taken[word].load(std::memory_order_acquire) & ~known_[word];
    for (; fresh != 0; fresh &= fresh - 1) {
      const std::uint32_t block = word * 64 + std::countr_zero(fresh);
      if (block < queue_.geometry().blocks) discover(block);
    }
  }
  saw_lease_ = false;
  bool found = false;
  for (watched* block : unsealed_) found |= update(*block, into, bound);
  std::erase_if(unsealed_, [](const watched* block) { return block->sealed; });
  return found;
}

void block_watch::discover(std::uint32_t block) {
  const auto& generation = queue_.block(block).generation;
  const std::uint32_t before = generation.load(std::memory_order_acquire);
  const block_word word = queue_.word(block);
  const bool sensible = makes_sense(word, queue_.geometry());
  if (sensible && word.state() == block_state::claimed) return;
  // An unused block with its taken bit set is damaged, unless a writer used it between our loads.
  if (sensible && word.unused() &&
      (!queue_.is_taken(block) || queue_.word(block) != word ||
       generation.load(std::memory_order_acquire) != before)) {
    return;
  }

  // Damage may have set the taken bit of a block that was never used. Do not read such a block,
  // because that would allocate storage for it.
  const bool never_used = word.bits() == 0 && block >= queue_.geometry().primary_blocks &&
                          queue_.block(block).ticket.load(std::memory_order_relaxed) == 0;
  // A free block still holds its old records. Checksums change with each use of the block, so they
  // reveal old records. In a queue without checksums, the old records would look like new ones.
  const bool stale = word == block_word(block_state::free) && queue_.checksum_size() == 0;
  const bool readable = !never_used && !stale && queue_.back(block, 1, false);
  know(block);
  unsealed_.push_back(
      &blocks_.try_emplace(block, queue_, block, block_position{}, readable).first->second);
  unsealed_.back()->generation = before;
}

bool block_watch::update(watched& block, merge& into, std::uint64_t bound) {
  block_word word = queue_.word(block.block());
  if (!word.has_entries() || !makes_sense(word, queue_.geometry()) ||
      word.used() < block.end().offset) [[unlikely]] {
    const block_position end = block.find_end(queue_.geometry().block_size);
    const block_word repaired = block_word(block_state::sealed).plus(end.offset, end.entries);
    std::uint64_t seen = word.bits();
    if (may_repair_ &&
        !queue_.block(block.block()).word.compare_exchange_strong(seen, repaired.bits())) {
      return false;
    }
    word = repaired;
  }
  bool found = false;
  if (word.used() > block.end().offset) {
    found = block.order_after_end() < bound;
    const bool was_done = block.done();
    block.extend_to({word.used(), word.entries()});
    block.grew = true;
    if (was_done) into.add(block);
  }
  saw_lease_ |= word.state() == block_state::leased;
  block.sealed = word.state() == block_state::sealed;
  if (block.sealed) newly_sealed_.push_back(block.block());
  return found;
}

void block_watch::forget(std::uint32_t block) {
  known_[block / 64] &= ~(std::uint64_t{1} << block % 64);
  if (watched* found = find(block)) {
    if (!found->sealed) std::erase(unsealed_, found);
    blocks_.erase(block);
  }
}

block_watch::watched* block_watch::find(std::uint32_t block) {
  const auto found = blocks_.find(block);
  return found == blocks_.end() ? nullptr : &found->second;
}

}  // namespace logchute
