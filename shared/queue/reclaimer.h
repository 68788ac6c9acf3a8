// Frees delivered blocks and the blocks of dead writers, and gives the storage of unused reserve
// blocks back to the system. The reserve is the part of the queue that has storage only while it is
// needed.
//
// A writer "claims" an unused block before it starts to fill the block. A "lease" is a writer's
// exclusive right to append to a block.
#pragma once

#include <vector>

#include "shared/queue/block_watch.h"

namespace logchute {

class reclaimer {
 public:
  reclaimer(const mapped_queue& queue, block_watch& blocks) : queue_(queue), blocks_(blocks) {}

  // Frees a block that holds nothing more to deliver.
  void retire(std::uint32_t block);

  // Ends dead writers' leases, and frees idle blocks. It does not free the blocks that dead writers
  // had claimed. It only lists those blocks for free_orphans().
  void sweep();
  // Frees the claimed blocks that sweep() has listed. Such a block may be part of a large record
  // that was committed just before its writer died, so call this only after the reader has scanned
  // the whole queue again since sweep().
  void free_orphans();
  // Gives the storage of the unused reserve back to the system. Unless `even_if_busy` is set, this
  // does nothing if part of the reserve was used since the last call. If the queue's file has been
  // deleted, all unused storage is given back, since the writers move to a new file.
  void trim_reserve(bool even_if_busy);

 private:
  struct orphan {
    std::uint32_t block;
    layout::block_word word;
    std::uint32_t generation;
  };

  bool change(std::uint32_t block, layout::block_word from, layout::block_word to);
  void trim_unbacked_blocks();

  const mapped_queue& queue_;
  block_watch& blocks_;
  std::vector<orphan> orphans_;
  std::vector<std::uint32_t> free_reserve_;  // the free reserve blocks that the last sweep found
  // How many reserve blocks should have storage, as of the last sweep.
  std::uint32_t used_reserve_ = 0;
  // The bytes of storage in never-used blocks that trim_unbacked_blocks() last failed to free.
  std::uint64_t stray_storage_ = 0;
  bool reserve_busy_ = false;  // whether a reserve block was freed since the last trim_reserve()
  // Whether the reserve's rows in the block table have lost their storage too. If so, reading those
  // rows would allocate the storage again.
  bool table_given_back_ = false;
};

}  // namespace logchute
