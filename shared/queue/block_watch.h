// The reader's private view of which blocks are in use, and how far each has been committed. A
// block's "word" is the atomic value that holds its state. A block is "sealed" once writers may add
// no more entries to it.
#pragma once

#include <unordered_map>
#include <utility>
#include <vector>

#include "shared/queue/merge.h"

namespace logchute {

class block_watch {
 public:
  // A block that holds entries.
  struct watched : block_cursor {
    using block_cursor::block_cursor;
    bool sealed = false;
    // Whether a part of the block is damaged. If so, an intact entry may refer to data in that
    // part, such as the format string that an earlier entry stored.
    bool has_damage = false;
    bool grew = true;            // whether it got entries since the last reclaimer::sweep()
    std::uint32_t released = 0;  // how many bytes at the block's start have been delivered
    // How often the block had been reused when it was found. An observer (such as `logchute dump`)
    // uses this count to notice a later reuse. For that to work, the count is loaded before the
    // block's word.
    std::uint32_t generation = 0;
    std::uint64_t batch = 0;  // the number of the last batch that took entries from the block

    [[nodiscard]] bool finished() const { return released == end().offset; }
  };

  // `may_repair` allows overwriting a damaged block word. Only the queue's reader may pass true.
  block_watch(const mapped_queue& queue, bool may_repair);

  // Finds the entries that have been committed since the last call, and adds their blocks to
  // `into`, which sorts the entries of all blocks. Returns whether it found an entry whose order
  // number is below `bound`.
  bool refresh(merge& into, std::uint64_t bound);
  // Whether the last refresh() met a write in progress.
  [[nodiscard]] bool saw_lease() const { return saw_lease_; }
  // The blocks that refresh() has found sealed since the last call.
  std::vector<std::uint32_t> take_newly_sealed() { return std::exchange(newly_sealed_, {}); }

  // Whether the block is known to be in use. It either holds entries, or holds a part of a large
  // record that an entry already seen points to.
  [[nodiscard]] bool knows(std::uint32_t block) const {
    return (known_[block / 64] >> block % 64 & 1) != 0;
  }
  void know(std::uint32_t block) { known_[block / 64] |= std::uint64_t{1} << block % 64; }
  void forget(std::uint32_t block);
  watched* find(std::uint32_t block);

 private:
  void discover(std::uint32_t block);
  bool update(watched& block, merge& into, std::uint64_t bound);

  const mapped_queue& queue_;
  bool may_repair_;
  // One bit for each block, which knows() reads.
  std::vector<std::uint64_t> known_;
  std::unordered_map<std::uint32_t, watched> blocks_;
  std::vector<watched*> unsealed_;
  std::vector<std::uint32_t> newly_sealed_;
  bool saw_lease_ = false;
};

// Whether a correct writer or reader could have stored this block word. If not, it is damaged.
bool makes_sense(layout::block_word word, const layout::geometry& geometry);

}  // namespace logchute
