// Claims the queue's blocks for writers, and makes them unused again. A block's "word" is one
// atomic value with its state and its owner. Its "taken bit", in a separate bitmap, is set while
// the block is in use, and speeds up searches.
#include "shared/queue/allocator.h"

#include "logchute/detail/crash_point.h"
#include "shared/util/steady_ms.h"

namespace logchute {
namespace {

using layout::block_state;
using layout::block_word;

constexpr std::uint32_t booking_life_ms = 200;
// A writer fills up to this many bytes of other blocks before it uses the same block again. A block
// that the reader has just freed is still in the cache of the reader's core, so writing to that
// block is slow.
constexpr std::uint32_t round_size = 512 * KiB;

std::uint32_t blocks_booked(std::uint64_t word) {
  if (word == 0 || static_cast<std::uint32_t>(steady_ms() - (word >> 32)) > booking_life_ms) {
    return 0;
  }
  return static_cast<std::uint32_t>(word);
}

constexpr std::uint64_t bit(std::uint32_t block) { return std::uint64_t{1} << block % 64; }

}  // namespace

void give_back(const mapped_queue& queue, std::uint32_t block, block_state as) {
  queue.block(block).generation.fetch_add(1, std::memory_order_release);
  // Clear the taken bit while we still own the block, so that no unused block has its bit set.
  queue.taken()[block / 64].fetch_and(~bit(block), std::memory_order_release);
  LOGCHUTE_CRASH_POINT("block.unlisted");
  // Pairs with the acquire in gather(): our use of the block ends before the next one starts.
  queue.block(block).word.store(block_word(as).bits(), std::memory_order_release);
}

booking::~booking() {
  if (mine_ != 0) word_.compare_exchange_strong(mine_, 0, relaxed);
}

void booking::request(std::uint32_t blocks) {
  std::uint64_t seen = word_.load(relaxed);
  const std::uint64_t renewed = steady_ms() << 32 | blocks;
  if ((seen == mine_ || blocks_booked(seen) == 0) &&
      word_.compare_exchange_strong(seen, renewed, relaxed)) {
    mine_ = renewed;
    LOGCHUTE_CRASH_POINT("chain.booked");
  }
}

std::uint32_t booking::booked_by_others() const {
  const std::uint64_t seen = word_.load(relaxed);
  return seen == mine_ ? 0 : blocks_booked(seen);
}

allocator::allocator(const mapped_queue& queue, std::uint64_t limit)
    : queue_(queue),
      usable_(static_cast<std::uint32_t>(std::clamp<std::uint64_t>(
          limit / queue.geometry().block_size,
          std::max(layout::min_blocks, 4 * queue.geometry().spare_blocks()),
          queue.geometry().blocks))) {}

std::uint64_t allocator::unused_bits(std::uint32_t word, std::uint32_t first) const {
  std::uint64_t bits = ~queue_.taken()[word].load(relaxed);
  if (word == first / 64) bits &= ~(bit(first) - 1);
  if (word == usable_ / 64) bits &= bit(usable_) - 1;
  return bits;
}

std::uint32_t allocator::count_unused(std::uint32_t first) const {
  std::uint32_t count = 0;
  for (std::uint32_t word = first / 64; word * 64 < usable_; ++word) {
    count += std::popcount(unused_bits(word, first));
  }
  return count;
}

std::size_t allocator::gather(std::span<std::uint32_t> blocks, layout::owner_id owner,
                              std::uint32_t first, reach how_far) const {
  std::size_t count = 0;
  for (std::uint32_t word = first / 64; word * 64 < usable_; ++word) {
    for (std::uint64_t bits = unused_bits(word, first); bits != 0; bits &= bits - 1) {
      const std::uint32_t block = word * 64 + std::countr_zero(bits);
      auto& state = queue_.block(block).word;
      std::uint64_t seen = state.load(relaxed);
      if (!block_word(seen).unused()) continue;
      if (how_far == reach::backed && block >= queue_.geometry().primary_blocks &&
          block_word(seen).state() == block_state::unbacked) {
        return count;
      }
      if (!state.compare_exchange_strong(seen, block_word(block_state::claimed, owner).bits(),
                                         std::memory_order_acquire, relaxed)) {
        continue;
      }
      LOGCHUTE_CRASH_POINT("block.claimed");
      // The release order makes sure that a process that sees the bit also sees the claim.
      queue_.taken()[word].fetch_or(bit(block), std::memory_order_release);
      LOGCHUTE_CRASH_POINT("block.listed");
      blocks[count++] = block;
      if (count == blocks.size()) return count;
    }
  }
  return count;
}

bool allocator::back(std::span<const std::uint32_t> blocks) const {
  for (std::size_t start = 0, end = 1; start < blocks.size(); start = end++) {
    while (end < blocks.size() && blocks[end] == blocks[end - 1] + 1) ++end;
    if (!queue_.back(blocks[start], static_cast<std::uint32_t>(end - start), true)) return false;
  }
  return true;
}

bool allocator::claim(std::span<std::uint32_t> blocks, layout::owner_id owner, reach how_far,
                      std::uint32_t leave_unused, std::uint32_t previous) const {
  const std::uint32_t first = how_far == reach::spare ? 0 : queue_.geometry().spare_blocks();
  const std::uint64_t needed = blocks.size() + (how_far == reach::spare ? 0 : leave_unused);
  if (needed > 1 && count_unused(first) < needed) return false;

  const std::uint32_t round_blocks = std::min(round_size / queue_.geometry().block_size, 32U);
  const bool go_round = how_far == reach::backed && previous - first < round_blocks - 1;
  std::size_t count = go_round ? gather(blocks, owner, previous + 1, how_far) : 0;
  if (count == 0) count = gather(blocks, owner, first, how_far);
  const auto got = blocks.first(count);
  if (got.size() == blocks.size() && back(got)) return true;
  // The claim has failed, but back() may have allocated storage for some of these blocks. The state
  // `free` tells the reader that a block may have storage, which it can give back to the system.
  for (const std::uint32_t block : got) give_back(queue_, block, block_state::free);
  return false;
}

}  // namespace logchute
