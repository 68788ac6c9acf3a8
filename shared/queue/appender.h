// The writing side of a queue. A write leases a block with one compare-and-swap, takes a ticket,
// copies its record, and commits and lets go with one store. All else is out of line.
//
// Any number of threads may share an appender.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string_view>

#include "shared/platform/cpu.h"
#include "shared/queue/allocator.h"
#include "shared/queue/checksum.h"
#include "shared/queue/membership.h"
#include "shared/util/crash_point.h"

namespace logchute {

struct envelope {
  entry_kind kind;
  std::uint8_t flags = 0;
  bool urgent = false;  // may use the blocks that are kept for errors
};

class appender {
 public:
  appender(const mapped_queue& queue, const queue_options& options);
  appender(const mapped_queue& queue, membership::as_reader);

  [[nodiscard]] std::uint32_t max_record_size() const { return max_record_; }
  [[nodiscard]] std::uint32_t max_inline_size() const { return max_inline_; }
  // This process's id. It is up to date within fill(), and after join().
  [[nodiscard]] std::uint32_t pid() const { return member_.pid(); }
  void join() { member_.refresh(); }

  // append(), if nothing out of the ordinary is needed. False means that nothing was done. With no
  // call in it but the last, it keeps all that it needs in registers.
  template <class Fill>
  LOGCHUTE_ALWAYS_INLINE bool try_append(envelope what, std::uint32_t size, Fill fill) {
    lease held;
    if (!member_.current() || loss_pending() || checksum_size_ != 0 ||
        size > header_.largest_record.load(relaxed) ||
        !lease_from(header_.lanes[thread_lane & lane_mask_], footprint(size), held)) [[unlikely]] {
      return false;
    }
    commit(held, put_entry(held, what, size, fill, false));
    return true;
  }

  // Appends a record of at most max_inline_size() bytes, which fill(char*) writes without throwing
  // or blocking. False means refused, and counted.
  template <class Fill>
  LOGCHUTE_ALWAYS_INLINE bool append(envelope what, std::uint32_t size, Fill fill) {
    member_.refresh();
    const std::uint32_t bytes = footprint(size);
    lease held;
    if (loss_pending() || !lease_from(header_.lanes[thread_lane & lane_mask_], bytes, held))
        [[unlikely]] {
      const std::optional<lease> found = lease_slowly(bytes, what.urgent);
      if (!found) return false;
      held = *found;
    }
    note_size(size);
    const std::uint64_t ticket = put_entry(held, what, size, fill, checksum_size_ != 0);
    commit(held, ticket);
    return true;
  }

  // Appends a record of any size, made of pieces.
  bool append(envelope what, std::span<const std::string_view> pieces);

  // Appends the count of refused records that no entry covers yet, if there is room right now.
  void announce_loss();

 private:
  using clock = std::chrono::steady_clock;

  struct lease {
    std::uint32_t block = 0;
    layout::block_word word{0};  // what commit() will store
    layout::block* entry = nullptr;
    char* data = nullptr;
  };

  [[nodiscard]] std::uint32_t footprint(std::uint32_t size) const {
    return static_cast<std::uint32_t>(entry_size(size)) + checksum_size_;
  }
  [[nodiscard]] bool loss_pending() const {
    return header_.refused.load(std::memory_order_relaxed) !=
           header_.announced.load(std::memory_order_relaxed);
  }

  LOGCHUTE_ALWAYS_INLINE bool lease_from(const layout::atomic32& lane, std::uint32_t bytes,
                                         lease& held) {
    // A lane is only a hint. Whichever block it names, if that is open it is fine to append to.
    held.block = lane.load(std::memory_order_relaxed);
    if (held.block >= reachable_.load(std::memory_order_acquire)) return false;
    held.entry = table_ + held.block;
    held.data = blocks_ + std::size_t{held.block} * block_size_;
    auto& word = held.entry->word;
    std::uint64_t seen = word.load(std::memory_order_relaxed);
    held.word = layout::block_word(seen);
    // The acquire pairs with the previous holder's commit().
    return held.word.state() == layout::block_state::open &&
           held.word.used() + bytes <= block_size_ &&
           word.compare_exchange_strong(
               seen, held.word.as(layout::block_state::leased, member_.id()).bits(),
               std::memory_order_acquire, std::memory_order_relaxed);
  }

  // Returns the ticket word as it was.
  template <class Fill>
  LOGCHUTE_ALWAYS_INLINE std::uint64_t put_entry(lease& held, envelope what, std::uint32_t size,
                                                 Fill fill, bool checksummed) {
    LOGCHUTE_CRASH_POINT("write.leased");
    // The release pairs with the reader's load of the counter: a reader that has seen this ticket
    // sees the lease, and every record that was committed before this call began.
    const std::uint64_t ticket = header_.ticket.fetch_add(1, std::memory_order_acq_rel);
    LOGCHUTE_CRASH_POINT("write.ticketed");

    char* start = held.data + held.word.used();
    const entry_header header{layout::ticket_tag | (ticket & layout::number_mask), size, what.kind,
                              what.flags, static_cast<std::uint16_t>(held.word.entries())};
    held.word = held.word.plus(footprint(size), 1);
    fill(put_header(start, header));
    if (checksummed) [[unlikely]] {
      const auto generation = held.entry->generation.load(std::memory_order_relaxed);
      store(start + entry_size(size), entry_checksum(start, header, held.block, generation));
    }

    // The reader had these lines last. Ask for them now, a few records ahead.
    platform::prefetch_for_writing(start + 512);
    platform::prefetch_for_writing(start + 576);
    platform::prefetch_for_writing(start + 640);
    return ticket;
  }

  LOGCHUTE_ALWAYS_INLINE void commit(const lease& held, std::uint64_t ticket) {
    LOGCHUTE_CRASH_POINT("write.filled");
    // Pairs with mapped_queue::word() in the reader, and with the next lease.
    held.entry->word.store(held.word.bits(), std::memory_order_release);
    LOGCHUTE_CRASH_POINT("write.committed");
    queue_.wake_if_asleep(ticket);
  }

  void note_size(std::uint64_t size) {
    auto largest = header_.largest_record.load(std::memory_order_relaxed);
    while (size > largest && !header_.largest_record.compare_exchange_weak(
                                 largest, size, std::memory_order_relaxed)) {
    }
  }

  std::optional<lease> lease_slowly(std::uint32_t bytes, bool urgent);
  std::optional<lease> try_lease(std::uint32_t bytes, reach how_far, std::uint32_t leave_unused);
  lease start_block(std::uint32_t block);
  void put_loss(lease& held);
  bool append_chain(envelope what, std::span<const std::string_view> pieces, std::uint32_t size);
  template <class Attempt>
  bool persist(std::uint32_t blocks, bool urgent, Attempt attempt);
  bool reader_is_moving(clock::time_point now);
  void count_refusal();

  // Threads move on from a lane that they find busy, and so spread out.
  static inline constinit thread_local std::uint32_t thread_lane = 0;

  const mapped_queue& queue_;
  layout::header& header_;
  // Copies of the queue's own: a call is short enough that each pointer to follow shows.
  layout::block* table_ = &queue_.block(0);
  char* blocks_ = queue_.data(0);
  std::uint32_t block_size_ = queue_.geometry().block_size;
  std::uint32_t checksum_size_ = queue_.checksum_size();
  std::uint32_t lane_mask_;
  std::uint32_t max_inline_;
  std::atomic<std::uint32_t> reachable_;  // blocks below this are mapped for writing
  membership member_;

  allocator allocator_;
  std::uint32_t max_record_;
  when_full when_full_;
  std::chrono::nanoseconds max_wait_;
  std::atomic<std::uint64_t> released_seen_ = UINT64_MAX;  // header::released, and since when
  std::atomic<clock::time_point> released_seen_at_;
  // header::released when a wait last ran out. Until that moves, waiting again is pointless.
  std::atomic<std::uint64_t> gave_up_at_ = UINT64_MAX;
};

}  // namespace logchute
