// The cheapest write to a queue. A busy thread keeps the exclusive use (the lease) of its block
// from one call to the next. So a write only takes a ticket (its number in the order), copies the
// record, and commits it with one store. It is in a header so that a log call can inline it.
// shared/queue/appender.h sets it up, and handles the rare cases.
//
// The ticket counter is in the only cache line that all writers change. So when threads write at
// the same time, they read the counter without incrementing it, and store the processor's
// time-stamp count in their entries. The reader sorts entries by ticket, then by that count. Among
// entries with the same ticket, the entry whose writer incremented the counter comes last.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "logchute/detail/block_word.h"
#include "logchute/detail/crash_point.h"
#include "logchute/detail/platform/counter.h"
#include "logchute/detail/put.h"

namespace logchute {

class appender;
class mapped_queue;

namespace detail {

// Constants that must agree with shared/queue/layout.h and shared/record/entry.h. The
// static_asserts in appender.cpp and sink/call_cache.cpp check that.
constexpr std::size_t entry_header_size = 16;
// Where these fields of the queue's header are, in 64-bit words after header::ticket.
constexpr std::size_t refused_at = 16, announced_at = 17, deleted_at = 20;
constexpr std::uint16_t ticket_was_read = 4 << 8;    // a flag in an entry_label
constexpr std::uint16_t has_fields = 16 << 8;        // a flag in an entry_label
constexpr std::size_t largest_quickly_summed = 256;  // the largest body for quick_checksum()

// An entry's kind in the low byte, and its flags in the high byte.
using entry_label = std::uint16_t;

// Whether the next write needs the slow path. It does if the queue has refused records and that
// loss is not reported yet, or if the queue's file has been deleted.
LOGCHUTE_ALWAYS_INLINE bool needs_attention(const std::atomic<std::uint64_t>* counters) {
  return ((counters[refused_at].load(std::memory_order_relaxed) ^
           counters[announced_at].load(std::memory_order_relaxed)) |
          counters[deleted_at].load(std::memory_order_relaxed)) != 0;
}

// Writes the header of the block's entry number `index`, and returns the place of its body.
LOGCHUTE_ALWAYS_INLINE char* put_entry_header(char* start, std::uint64_t ticket, std::size_t size,
                                              entry_label label, std::uint32_t index) {
  store(start, (ticket & layout::number_mask) | layout::ticket_tag);
  return store(start + 8, size | std::uint64_t{label} << 32 | std::uint64_t{index} << 48);
}

// A fast checksum of a small entry. It skips the first 8 bytes, because the reader overwrites them
// with the sequence number. Each step is reversible, so a change to one word always changes the
// result.
LOGCHUTE_ALWAYS_INLINE std::uint64_t quick_checksum(const char* start, std::size_t bytes,
                                                    std::uint64_t seed) {
  std::uint64_t sum = ~seed;
  for (std::size_t at = 8; at < bytes; at += 8) {
    sum = mix_bits(sum ^ load<std::uint64_t>(start + at));
    sum = sum << 29 | sum >> 35;
  }
  return sum;
}

// Where an entry's body is being written.
struct body_place {
  char* block;
  std::uint32_t entry_at;
  std::optional<std::uint64_t> checksum_seed;
};

// The block that one thread keeps between log calls. Only that thread may use this object.
class kept_block {
 public:
  // Whether a body of this size may be written at next_body(), and then committed.
  [[nodiscard]] LOGCHUTE_ALWAYS_INLINE bool has_room(std::size_t size) const {
    return size <= largest_ && used() + size + most_overhead <= capacity_ &&
           !needs_attention(counters_);
  }
  [[nodiscard]] std::uint32_t used() const { return layout::block_word(word_).used(); }
  [[nodiscard]] char* next_body() const { return data_ + used() + entry_header_size; }
  [[nodiscard]] body_place place() const {
    return {data_, used(), has_checksums_ ? std::optional(checksum_seed_) : std::nullopt};
  }

  // Whether this thread reads the shared ticket counter without incrementing it. If so, commit()
  // needs a count from platform::read_counter_in_order() to order the record.
  [[nodiscard]] bool reads_tickets() const { return reads_tickets_; }

  LOGCHUTE_ALWAYS_INLINE void commit(entry_label label, std::size_t size, std::uint64_t count) {
    const layout::block_word before(word_);
    char* const start = data_ + before.used();
    std::uint64_t ticket = 0;
    if (LOGCHUTE_UNLIKELY(reads_tickets_) && may_read_ticket(count)) {
      ticket = counters_->load(std::memory_order_acquire);
      LOGCHUTE_CRASH_POINT("kept.ticket_read");
      store(start + entry_header_size + size, count);
      size += sizeof count;
      label |= ticket_was_read;
    } else {
      // The release order makes sure that a reader that sees the new value of the counter also sees
      // the records that this thread has committed before.
      ticket = counters_->fetch_add(1, std::memory_order_acq_rel);
      LOGCHUTE_CRASH_POINT("kept.ticketed");
      if (LOGCHUTE_UNLIKELY(ticket != next_ticket_)) note_other_writer(ticket);
      next_ticket_ = ticket + 1;
    }
    put_entry_header(start, ticket, size, label, before.entries());
    std::size_t bytes = (entry_header_size + size + 7) & ~std::size_t{7};
    if (has_checksums_) {
      store(start + bytes, quick_checksum(start, bytes, checksum_seed_));
      bytes += 8;
    }
    // The reader's core used these cache lines last, so fetch them a few records ahead.
    platform::prefetch_for_writing(start + 512);
    for (std::size_t done = 64; done < bytes && done < 1024; done += 64) {
      platform::prefetch_for_writing(start + 512 + done);
    }

    LOGCHUTE_CRASH_POINT("kept.filled");
    word_ = before.plus(bytes, 1).bits();
    word_at_->store(word_, std::memory_order_release);  // pairs with mapped_queue::word()
    LOGCHUTE_CRASH_POINT("kept.committed");
    if (LOGCHUTE_UNLIKELY((ticket & layout::sleep_bit) != 0)) wake_reader();
  }

  // A number that changes whenever the thread moves to another block, or to a later use of the same
  // block.
  [[nodiscard]] std::uint32_t epoch() const { return epoch_; }
  // Sets the rate of the time-stamp counter. The thread may read the ticket counter without
  // incrementing it only if this rate is known. With a rate of 0, the thread always increments.
  void set_counts_per_millisecond(std::uint64_t counts) { counts_per_ms_ = counts; }
  // Drops the block without ending its lease. Use it after a fork, or once the queue is closed.
  void forget() { *this = kept_block(epoch_ + 1, counts_per_ms_); }

  kept_block() = default;

 private:
  friend class logchute::appender;
  // The most that an entry adds to its body: a header, the processor's count, padding and a
  // checksum.
  static constexpr std::size_t most_overhead = entry_header_size + 8 + 7 + 8;

  kept_block(std::uint32_t epoch, std::uint64_t counts_per_ms)
      : epoch_(epoch), counts_per_ms_(counts_per_ms) {}

  // A thread that only reads the ticket counter still increments it once a millisecond, and
  // whenever the time-stamp count fails to rise. So the order never depends on the time-stamp
  // counter for longer than that.
  LOGCHUTE_ALWAYS_INLINE bool may_read_ticket(std::uint64_t count) {
    const bool rising = count > last_count_;
    last_count_ = count;
    if (!LOGCHUTE_UNLIKELY(!rising || count - took_at_ >= counts_per_ms_)) return true;
    choose_way(count);
    return false;
  }
  void note_other_writer(std::uint64_t ticket) noexcept;
  void choose_way(std::uint64_t count) noexcept;
  void wake_reader() const noexcept;

  char* data_ = nullptr;
  std::atomic<std::uint64_t>* word_at_ = nullptr;  // the block's state in the queue
  // The queue's header as 64-bit words, starting at header::ticket.
  std::atomic<std::uint64_t>* counters_ = nullptr;
  std::uint64_t word_ = 0;  // the block's state (a block_word), as this thread last stored it
  // The ticket that this thread gets next, if no other writer takes one.
  std::uint64_t next_ticket_ = 0;
  std::uint32_t capacity_ = 0;  // 0 while no block is kept
  std::uint32_t largest_ = 0;   // the largest body that has_room() accepts
  std::uint32_t epoch_ = 0;
  bool reads_tickets_ = false;
  bool has_checksums_ = false;
  std::uint64_t checksum_seed_ = 0;
  std::uint64_t last_count_ = 0;  // the time-stamp count that may_read_ticket() last saw
  std::uint64_t took_at_ = 0;     // the time-stamp count when this thread last took a ticket
  std::uint64_t counts_per_ms_ = 0;

  // How often other writers have taken a ticket between two of this thread's tickets. The next two
  // members hold the ticket and the time-stamp count at the first of those interruptions.
  std::uint32_t interruptions_ = 0;
  std::uint64_t first_interrupted_ticket_ = 0;
  std::uint64_t first_interrupted_at_ = 0;

  const mapped_queue* queue_ = nullptr;
  std::uint32_t block_ = UINT32_MAX;  // the last block that the thread wrote to, kept or not
  std::uint32_t generation_ = 0;  // how often block_ had been reused when the thread wrote to it
  // A thread may keep a block only while it holds one of the queue's few permits
  // (layout::block::permit). This is the number of the permit to try first.
  std::uint32_t permit_ = 0;
  std::uint32_t writes_before_keeping_ = 32;
};

}  // namespace detail
}  // namespace logchute
