// Claims the queue's blocks for writing, and gives them back. There is no free list that could be
// corrupted. Each block has one atomic word that says who owns it, and a bitmap of the blocks in
// use only speeds up the search. The lowest blocks are claimed first, so a queue whose reader keeps
// up uses only a few blocks, which stay in the cache.
#pragma once

#include <span>

#include "shared/queue/mapped_queue.h"

namespace logchute {

// Which blocks a claim may use. Each value also allows the blocks of the values before it.
enum class reach : std::uint8_t {
  backed,   // blocks that have storage already
  reserve,  // blocks whose storage must be allocated first
  spare,    // blocks that are kept for error records
};

// Makes a claimed block unused again.
void give_back(const mapped_queue& queue, std::uint32_t block, layout::block_state as);

// A writer whose large record does not fit in the queue announces how many blocks it needs. That
// announcement is a booking. Other writers then leave that many blocks unused. The writer holds no
// blocks while it waits, so two such writers cannot deadlock. A booking expires unless it is
// renewed, so a dead or stopped writer cannot keep the blocks from others.
class booking {
 public:
  explicit booking(const mapped_queue& queue) : word_(queue.header().booking) {}
  booking(const booking&) = delete;
  booking& operator=(const booking&) = delete;
  ~booking();

  // Makes or renews the booking, unless another writer has a booking.
  void request(std::uint32_t blocks);
  [[nodiscard]] std::uint32_t booked_by_others() const;

 private:
  layout::atomic64& word_;  // high half: the time in ms; low half: the number of blocks
  std::uint64_t mine_ = 0;
};

class allocator {
 public:
  // Uses only the first `limit` bytes of the queue.
  allocator(const mapped_queue& queue, std::uint64_t limit);

  [[nodiscard]] std::uint32_t usable_blocks() const { return usable_; }

  // Claims enough blocks to fill `blocks`, in rising order, and makes sure that each has storage.
  // On failure, it claims none. It also fails if fewer than `leave_unused` unused blocks would
  // remain. `previous` is the block that the caller has just filled, if any.
  bool claim(std::span<std::uint32_t> blocks, layout::owner_id owner, reach how_far,
             std::uint32_t leave_unused, std::uint32_t previous = layout::no_block) const;

 private:
  [[nodiscard]] std::uint64_t unused_bits(std::uint32_t word, std::uint32_t first) const;
  [[nodiscard]] std::uint32_t count_unused(std::uint32_t first) const;
  std::size_t gather(std::span<std::uint32_t> blocks, layout::owner_id owner, std::uint32_t first,
                     reach how_far) const;
  [[nodiscard]] bool back(std::span<const std::uint32_t> blocks) const;

  const mapped_queue& queue_;
  std::uint32_t usable_;
};

}  // namespace logchute
