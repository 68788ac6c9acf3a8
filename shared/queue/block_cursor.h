// Walks through the committed entries of one block, safely even if its bytes are damaged.
//
// Each entry has a number that orders it among all blocks. At first that is a ticket, which the
// writer gets from a shared counter. The reader replaces it with a stamp, the final sequence
// number.
#pragma once

#include "logchute/detail/platform/cpu.h"
#include "shared/queue/checksum.h"
#include "shared/queue/mapped_queue.h"
#include "shared/record/definition.h"

namespace logchute {

struct block_position {
  std::uint32_t offset = 0;
  std::uint32_t entries = 0;
};

// The cursor moves in steps. A step is an entry, or a range of damaged bytes that held records.
class block_cursor {
 public:
  block_cursor() = default;
  // `readable` is false if the block's bytes must not be touched. They then count as damage.
  block_cursor(const mapped_queue& queue, std::uint32_t block, block_position start, bool readable)
      : data_(readable ? queue.data(block) : nullptr),
        block_(block),
        generation_(queue.block(block).generation.load(std::memory_order_relaxed)),
        checksum_size_(queue.checksum_size()),
        at_(start),
        end_(start),
        key_(layout::ticket_tag |
             (queue.block(block).ticket.load(std::memory_order_relaxed) & layout::number_mask)) {}

  [[nodiscard]] std::uint32_t block() const { return block_; }
  [[nodiscard]] bool readable() const { return data_ != nullptr; }
  [[nodiscard]] call_surroundings surroundings(std::uint64_t queue_identity) const {
    return {data_, queue_identity, checksum_seed(block_, generation_)};
  }
  // Returns the ticket or stamp of the first entry after end(). That entry must be committed.
  [[nodiscard]] std::uint64_t order_after_end() const {
    return readable() ? load<std::uint64_t>(data_ + end_.offset) : UINT64_MAX;
  }
  [[nodiscard]] block_position position() const { return at_; }
  [[nodiscard]] block_position end() const { return end_; }
  [[nodiscard]] bool done() const { return at_.offset >= end_.offset; }

  // `end` must be within the block.
  void extend_to(block_position end) {
    const bool was_done = done();
    end_ = end;
    if (was_done) settle();
  }
  // Returns the end of the intact entries that follow end(). Use it if the block's state word,
  // which normally says where the entries end, is damaged.
  [[nodiscard]] block_position find_end(std::uint32_t block_size) const;

  // The ticket or stamp that orders the current step among all blocks. Not valid if done().
  [[nodiscard]] std::uint64_t key() const { return key_; }
  // Orders steps that have the same key. Writers that read the ticket counter without incrementing
  // it can get the same ticket. Each of their entries stores the processor's time-stamp count,
  // which decides the order. The entry whose writer incremented the counter comes last.
  [[nodiscard]] std::uint64_t tie_break() const {
    return damaged_ == 0 && (header_.flags & entry_flag::ticket_was_read) != 0 && header_.size >= 8
               ? load<std::uint64_t>(body() + header_.size - 8)
               : UINT64_MAX;
  }
  [[nodiscard]] std::uint32_t damaged() const { return damaged_; }
  [[nodiscard]] bool ends_block() const { return after_.offset >= end_.offset; }
  // A checked copy of the current entry's header, and the entry's address. Not valid if damaged().
  [[nodiscard]] const entry_header& header() const { return header_; }
  [[nodiscard]] char* start() const { return data_ + at_.offset; }
  [[nodiscard]] char* body() const { return start() + sizeof(entry_header); }

  void advance() {
    at_ = after_;
    settle();
  }

  // A faster form of advance(), for consecutive ordinary entries whose keys are from `first_key` to
  // `last_key`. Calls take(start, header) for each entry, and stops at the first for which it
  // returns false.
  template <class Take>
  LOGCHUTE_ALWAYS_INLINE void advance_while(std::uint64_t first_key, std::uint64_t last_key,
                                            Take take) {
    // Copy the members, or the compiler would reload them after each store through a char*.
    char* const data = data_;
    const std::uint32_t end = end_.offset;
    const std::uint32_t checksum_size = checksum_size_;
    std::uint32_t offset = at_.offset;
    std::uint32_t index = at_.entries;
    if (damaged_ != 0) return;
    while (end - offset >= sizeof(entry_header)) {
      const auto header = load<entry_header>(data + offset);
      const std::uint64_t size = entry_size(header.size) + checksum_size;
      if (size > end - offset || header.index != index || header.order < first_key ||
          header.order > last_key || !is_ordinary(header) ||
          (checksum_size != 0 && !has_right_checksum(offset, header)) ||
          !take(data + offset, header)) {
        break;
      }
      offset += static_cast<std::uint32_t>(size);
      ++index;
    }
    if (offset == at_.offset) return;
    at_ = {offset, index};
    settle();
  }

 private:
  static bool is_ordinary(const entry_header& header) {
    return (header.flags & (entry_flag::chained | entry_flag::only_for_report)) == 0 &&
           header.kind != entry_kind::loss;
  }

  [[nodiscard]] std::uint32_t footprint(const entry_header& header) const {
    return static_cast<std::uint32_t>(entry_size(header.size)) + checksum_size_;
  }

  // Copies the header at `offset`, and says whether a whole entry lies there, before `limit`.
  bool read_entry(std::uint32_t offset, std::uint32_t limit, entry_header& header) const {
    if (limit - offset < sizeof header || !readable()) return false;
    header = load<entry_header>(data_ + offset);
    if (entry_size(header.size) + checksum_size_ > limit - offset ||
        !(layout::is_ticket(header.order) || layout::is_stamp(header.order))) {
      return false;
    }
    if (!is_ordinary(header) && !has_size_of_its_kind(header)) return false;
    return checksum_size_ == 0 || has_right_checksum(offset, header);
  }

  [[nodiscard]] bool has_right_checksum(std::uint32_t offset, const entry_header& header) const {
    return load<std::uint64_t>(data_ + offset + entry_size(header.size)) ==
           entry_checksum(data_ + offset, header, block_, generation_);
  }

  // Reads the step at the current position.
  void settle() {
    if (done()) return;
    if (read_entry(at_.offset, end_.offset, header_) && header_.index == at_.entries) [[likely]] {
      key_ = header_.order;
      damaged_ = 0;
      after_ = {at_.offset + footprint(header_), at_.entries + 1};
    } else {
      measure_damage();
    }
  }

  static bool has_size_of_its_kind(const entry_header& header);
  void measure_damage();

  char* data_ = nullptr;
  std::uint32_t block_ = 0;
  std::uint32_t generation_ = 0;
  std::uint32_t checksum_size_ = 0;
  std::uint32_t damaged_ = 0;  // how many records the current step has lost; 0 for an intact entry
  block_position at_;
  block_position after_;  // where the current step ends, and advance() moves to
  block_position end_;
  std::uint64_t key_ = 0;
  entry_header header_{};
};

}  // namespace logchute
