// A robust id is a writer id that a thread borrows for one write. A robust lock guards each id, so
// the next thread to take the lock learns if the last borrower has died.
#include "shared/queue/robust_id.h"

namespace logchute {
namespace {

// Takes away all blocks that `id` owns. A block that the owner was appending to (leased) becomes
// open to other writers. A block that the owner had only reserved (claimed) passes to the reader.
// The reader frees that block, unless it is part of a committed large record.
void disown(const mapped_queue& queue, layout::owner_id id) {
  using layout::block_state;
  for (std::uint32_t block = 0; block < queue.geometry().blocks; ++block) {
    if (!queue.has_row(block)) continue;
    const layout::block_word word = queue.word(block);
    if (word.owner() != id) continue;
    const layout::block_word disowned = word.state() == block_state::leased
                                            ? word.as(block_state::open)
                                            : word.as(word.state(), layout::reader_id);
    std::uint64_t seen = word.bits();
    queue.block(block).word.compare_exchange_strong(seen, disowned.bits());
  }
}

}  // namespace

bool robust_id::borrow(const mapped_queue& queue) {
  if (!platform::robust_lock::is_available()) return false;
  // A thread that finds its id in use moves to the next, so threads end up with different ids.
  static thread_local std::uint32_t preferred = 0;
  const std::uint32_t count = queue.geometry().usable_robust_ids();
  for (std::uint32_t tried = 0; tried < count; ++tried, ++preferred) {
    if (preferred >= count) preferred = 0;
    if (!lock_.emplace(queue.block(preferred).robust_id_lock).acquired()) continue;
    id_ = layout::first_robust_id + preferred;
    if (lock_->was_abandoned()) disown(queue, id_);
    return true;
  }
  lock_.reset();
  return false;
}

void robust_id::disown_if_unused(const mapped_queue& queue, layout::owner_id id) {
  const std::uint32_t row = id - layout::first_robust_id;
  // No thread can borrow this id, so it must come from a block whose state is damaged.
  if (row >= queue.geometry().usable_robust_ids()) return disown(queue, id);
  if (const platform::robust_lock lock(queue.block(row).robust_id_lock); lock.acquired()) {
    disown(queue, id);
  }
}

}  // namespace logchute
