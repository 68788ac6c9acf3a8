// Merges the entries of many blocks into one order. Both the scanner and copy_out() use it.
#pragma once

#include <algorithm>
#include <vector>

#include "shared/queue/block_cursor.h"

namespace logchute {

// Visits the steps of many block cursors (block_cursor.h) in the order of their keys. A step is one
// entry, or one range of damaged bytes. Its key is its place in the order of the queue's records.
class merge {
 public:
  [[nodiscard]] bool empty() const { return heap_.empty(); }
  [[nodiscard]] std::uint64_t first_key() const { return heap_.front().key; }

  // The cursor must not be done() yet. The merge drops the cursor once it is done().
  void add(block_cursor& cursor) {
    heap_.emplace_back(cursor);
    std::ranges::push_heap(heap_,
                           [](const item& one, const item& other) { return other.is_before(one); });
  }

  // Passes the steps with keys up to `last` to `taker`, and returns whether it took them all. It
  // calls:
  //   take_run(cursor, bound)  may advance the cursor past steps with keys up to `bound`
  //   take_step(cursor)        deals with any one step, or returns false to end the merge there
  template <class Taker>
  bool run(std::uint64_t last, Taker& taker) {
    while (!heap_.empty() && first_key() <= last) {
      // Usually many consecutive entries are in one block. They are taken without updating the
      // heap.
      block_cursor& cursor = *heap_.front().cursor;
      std::uint64_t rival = UINT64_MAX;
      for (std::size_t child = 1; child <= 2 && child < heap_.size(); ++child) {
        rival = std::min(rival, heap_[child].key);
      }
      const std::uint32_t offset = cursor.position().offset;
      if (cursor.key() < rival) taker.take_run(cursor, std::min(last, rival - 1));
      // If take_run() took nothing, take a single step. This is always so when two cursors have
      // equal keys, because the heap must then decide their order.
      if (cursor.position().offset == offset) {
        if (!taker.take_step(cursor)) return false;
        cursor.advance();
      }

      if (cursor.done()) {
        const item moved = heap_.back();
        heap_.pop_back();
        if (!heap_.empty()) replace_first(moved);
      } else {
        replace_first(item(cursor));
      }
    }
    return true;
  }

 private:
  struct item {
    explicit item(block_cursor& at) : key(at.key()), tie_break(at.tie_break()), cursor(&at) {}
    [[nodiscard]] bool is_before(const item& other) const {
      return key < other.key || (key == other.key && tie_break < other.tie_break);
    }

    std::uint64_t key;
    std::uint64_t tie_break;
    block_cursor* cursor;
  };

  // Replaces the top of the heap. Unlike pop_heap and push_heap, this stops early when the new key
  // is small, which is usual when writers take turns.
  void replace_first(item sinking) {
    std::size_t hole = 0;
    for (std::size_t child = 1; child < heap_.size(); child = 2 * hole + 1) {
      if (child + 1 < heap_.size() && heap_[child + 1].is_before(heap_[child])) ++child;
      if (!heap_[child].is_before(sinking)) break;
      heap_[hole] = heap_[child];
      hole = child;
    }
    heap_[hole] = sinking;
  }

  std::vector<item> heap_;
};

}  // namespace logchute
