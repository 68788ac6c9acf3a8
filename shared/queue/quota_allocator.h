// Claims the queue's blocks for a writer. Unless the user has set the queue's size, the writer must
// leave room for other programs. The writer then never takes the last of the file system's space,
// and it keeps the memory that is charged to its container within a quota.
//
// A page of memory is charged to the process that allocates it. So a block that already has storage
// costs the writer nothing, and is always allowed. A block within the first `quota` bytes of the
// queue is allowed too: all of a container's writers share those blocks, so together they stay
// within the quota. For any other block, the writer asks the system how much shared memory is
// charged to its container.
#pragma once

#include "shared/queue/allocator.h"

namespace logchute {

class quota_allocator {
 public:
  // With `exact_limit`, the queue's own size is the only limit.
  quota_allocator(const mapped_queue& queue, std::uint64_t quota, bool exact_limit)
      : queue_(queue),
        whole_(queue, std::uint64_t{queue.usable_rows()} * queue.geometry().block_size),
        start_(queue,
               std::min(quota, std::uint64_t{queue.usable_rows()} * queue.geometry().block_size)),
        quota_(quota),
        exact_limit_(exact_limit) {}

  // Returns how many blocks this writer may use without asking the system about its quota.
  [[nodiscard]] std::uint32_t usable_blocks() const { return start_.usable_blocks(); }

  // Like allocator::claim(), but keeps within the memory quota, and leaves room on the file system.
  bool claim(std::span<std::uint32_t> blocks, layout::owner_id owner, reach how_far,
             std::uint32_t leave_unused, std::uint32_t previous = layout::no_block);

 private:
  // Caches how many bytes may be allocated before the system must be asked again, which saves
  // system calls. Threads may race on it, and each thread may then exceed it by one claim.
  class allowance {
   public:
    // ask() returns the bytes that are left.
    template <class Ask>
    bool covers(std::int64_t bytes, Ask ask);
    void spend(std::int64_t bytes) { credit_.fetch_sub(bytes, relaxed); }

   private:
    std::atomic<std::int64_t> credit_ = 0;
    std::atomic<std::uint64_t> next_look_ms_ = 0;
  };

  [[nodiscard]] std::uint64_t left_in_container() const;
  [[nodiscard]] std::uint64_t left_in_file_system() const;

  const mapped_queue& queue_;
  allocator whole_;  // claims from the whole queue
  allocator start_;  // claims only from the first `quota_` bytes
  std::uint64_t quota_;
  bool exact_limit_;
  allowance container_;
  allowance file_system_;
};

}  // namespace logchute
