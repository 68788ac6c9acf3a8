// Takes space back: delivered blocks, what dead writers held, and the reserve's storage.
#pragma once

#include <vector>

#include "shared/queue/block_watch.h"

namespace logchute {

class reclaimer {
 public:
  reclaimer(const mapped_queue& queue, block_watch& blocks) : queue_(queue), blocks_(blocks) {}

  // Frees a block that holds nothing more to deliver.
  void retire(std::uint32_t block);

  // Ends dead writers' leases, frees idle blocks, and notes the claims of the dead.
  void sweep();
  // Frees those claims. A claim may be a link of a record that its writer committed just before it
  // died, so a whole round must have begun and ended since the sweep.
  void free_orphans();
  // Returns the storage of the unused reserve, unless some of it was in use since the last call.
  void trim_reserve(bool even_if_busy);

 private:
  struct orphan {
    std::uint32_t block;
    layout::block_word word;
  };

  bool change(std::uint32_t block, layout::block_word from, layout::block_word to);

  const mapped_queue& queue_;
  block_watch& blocks_;
  std::vector<orphan> orphans_;
  std::vector<std::uint32_t> free_reserve_;  // as the last sweep found it
  bool reserve_busy_ = false;
};

}  // namespace logchute
