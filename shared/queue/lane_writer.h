// The fast path for writing one record to a block that threads share. One compare-and-swap "leases"
// the block, which gives the thread exclusive use of it. The thread takes a "ticket", the record's
// order number, from a shared counter, and copies the record. One store then commits the record and
// ends the lease. A "lane" is a shared hint that says which block some threads are filling.
// layout.h has the details.
//
// The derived class in appender.h initialises a lane_writer, and handles all other cases.
//
// Any number of threads may share a lane_writer.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "logchute/detail/kept_block.h"

namespace logchute {

namespace detail {

class lane_writer {
 public:
  lane_writer(const lane_writer&) = delete;
  lane_writer& operator=(const lane_writer&) = delete;

  // Appends a record that fill(char*) writes without throwing or blocking. Returns false, having
  // done nothing, if the write needs the slow path.
  template <class Fill>
  LOGCHUTE_ALWAYS_INLINE bool try_append(entry_label label, std::size_t size, const Fill& fill) {
    const std::size_t bytes = (size + entry_header_size + 7) & ~std::size_t{7};
    lease held;
    if (LOGCHUTE_UNLIKELY(
            !has_own_id() || needs_attention(counters_) ||
            size > counters_[largest_at].load(std::memory_order_relaxed) ||
            !lease_from(own_lane(), bytes, unchecksummed_room_, leased_by_us_, held))) {
      return false;
    }
    const std::uint64_t ticket = take_ticket();
    fill(start_entry(held, ticket, label, size, bytes));
    commit(held, ticket);
    return true;
  }

  // Returns this process's pid. Inside fill(), the value is correct even after a fork.
  [[nodiscard]] std::uint32_t pid() const { return pid_.load(std::memory_order_relaxed); }

 protected:
  using atomic32 = std::atomic<std::uint32_t>;
  using atomic64 = std::atomic<std::uint64_t>;

  // Offsets from layout.h, in 64-bit words. appender.cpp checks them with a static_assert.
  static constexpr std::size_t words_per_table_row = 8;
  static constexpr std::size_t largest_at = 18, lanes_at = 32;

  struct lease {
    std::uint32_t block = 0;
    layout::block_word word{0};  // what commit() will store
    atomic64* word_at = nullptr;
    char* data = nullptr;
  };

  explicit lane_writer(const mapped_queue& queue);
  ~lane_writer() = default;

  // Whether this process has its own writer id, and the file lock that shows other processes that
  // it is alive. A forked child starts without them.
  [[nodiscard]] bool has_own_id() const {
    // Pairs with the release in appender::take_own_id().
    return own_id_at_.load(std::memory_order_acquire) == forks_.load(std::memory_order_relaxed);
  }
  [[nodiscard]] bool loss_pending() const {
    return counters_[refused_at].load(std::memory_order_relaxed) !=
           counters_[announced_at].load(std::memory_order_relaxed);
  }
  [[nodiscard]] atomic32& own_lane() const {
    return reinterpret_cast<atomic32*>(counters_ + lanes_at)[thread_lane & lane_mask_];
  }

  // Leases the lane's block, if the block's used bytes plus `bytes` do not exceed `room`.
  // `leased_by` holds the bits to set in the block's state word: the state "leased", and the
  // owner's id.
  LOGCHUTE_ALWAYS_INLINE bool lease_from(const atomic32& lane, std::size_t bytes, std::size_t room,
                                         const atomic64& leased_by, lease& held) {
    // A lane is only a hint, and may be outdated. It is safe to append to any block that is open.
    held.block = lane.load(std::memory_order_relaxed);
    if (LOGCHUTE_UNLIKELY(held.block >= reachable_.load(std::memory_order_acquire))) return false;
    held.word_at = table_ + held.block * words_per_table_row;
    held.data = blocks_ + held.block * block_size_;
    std::uint64_t seen = held.word_at->load(std::memory_order_relaxed);
    held.word = layout::block_word(seen);
    // The acquire pairs with the previous holder's commit().
    return held.word.state() == layout::block_state::open && held.word.used() + bytes <= room &&
           held.word_at->compare_exchange_strong(
               seen, held.word.contents() | leased_by.load(std::memory_order_relaxed),
               std::memory_order_acquire, std::memory_order_relaxed);
  }

  // Increments the ticket counter. Returns its previous value, in which layout::sleep_bit says
  // whether the reader is asleep.
  LOGCHUTE_ALWAYS_INLINE std::uint64_t take_ticket() {
    LOGCHUTE_CRASH_POINT("write.leased");
    // The release pairs with the reader's load of the counter: a reader that has seen this ticket
    // sees the lease, and every record that was committed before this call began.
    const std::uint64_t ticket = counters_->fetch_add(1, std::memory_order_acq_rel);
    LOGCHUTE_CRASH_POINT("write.ticketed");
    return ticket;
  }

  // Writes the header of an entry that takes `bytes` in all, and returns the place of its body.
  LOGCHUTE_ALWAYS_INLINE static char* start_entry(lease& held, std::uint64_t ticket,
                                                  entry_label label, std::size_t size,
                                                  std::size_t bytes) {
    char* const start = held.data + held.word.used();
    put_entry_header(start, ticket, size, label, held.word.entries());
    held.word = held.word.plus(bytes, 1);

    // The reader's core used these cache lines last, so fetch them a few records ahead.
    platform::prefetch_for_writing(start + 512);
    platform::prefetch_for_writing(start + 576);
    platform::prefetch_for_writing(start + 640);
    for (std::size_t done = 192; LOGCHUTE_UNLIKELY(done < bytes && done < 1024); done += 64) {
      platform::prefetch_for_writing(start + 512 + done);
    }
    return start + entry_header_size;
  }

  LOGCHUTE_ALWAYS_INLINE void commit(const lease& held, std::uint64_t ticket) {
    LOGCHUTE_CRASH_POINT("write.filled");
    // The release publishes the record to the reader (mapped_queue::word()) and to the next writer.
    held.word_at->store(held.word.bits(), std::memory_order_release);
    LOGCHUTE_CRASH_POINT("write.committed");
    if (LOGCHUTE_UNLIKELY((ticket & layout::sleep_bit) != 0)) wake_reader();
  }

  void wake_reader() const noexcept;

  // This thread's lane. A thread that finds its lane busy moves to the next, so threads spread out.
  static inline thread_local std::uint32_t thread_lane = 0;

  // Copies of values in queue_. Reading them through queue_ would make each log call slower.
  atomic64* counters_;  // the queue's header as 64-bit words, starting at header::ticket
  atomic64* table_;     // the table that holds each block's state
  char* blocks_;
  std::size_t block_size_;
  std::size_t unchecksummed_room_;  // the room for try_append(): block_size_, or 0 with checksums
  const atomic32& forks_;           // the count of forks, which changes in a forked child
  atomic64 leased_by_us_{0};        // the bits of a leased block_word that names this process
  atomic32 own_id_at_{0};           // the count of forks when this process took its own writer id
  atomic32 pid_{0};
  atomic32 reachable_;  // blocks with a lower number than this are mapped for writing
  std::uint32_t lane_mask_;
  const mapped_queue& queue_;
};

}  // namespace detail
}  // namespace logchute
