// The 64-bit values in a queue that every write changes: a block's state, and an entry's place in
// the order. They belong to shared/queue/layout.h, which defines the terms. They are in a public
// header so that a log call can be inlined.
#pragma once

#include <cstdint>

namespace logchute::layout {

using owner_id = std::uint32_t;

enum class block_state : std::uint8_t {
  unbacked,  // unused, and probably without storage
  free,      // unused
  claimed,   // holds a piece of a large record, or is being taken into or out of use
  leased,    // one writer is appending; the first used() bytes are committed
  open,      // holds entries, and has room
  sealed,    // holds entries, and will get no more
};

//  63        34 33       19 18        3 2     0
// |   owner    |  entries  |  used / 8 | state |
class block_word {
 public:
  constexpr explicit block_word(std::uint64_t bits) : bits_(bits) {}
  constexpr explicit block_word(block_state state, owner_id owner = 0)
      : bits_(static_cast<std::uint64_t>(state) | std::uint64_t{owner} << 34) {}

  [[nodiscard]] constexpr std::uint64_t bits() const { return bits_; }
  [[nodiscard]] constexpr block_state state() const { return static_cast<block_state>(bits_ & 7); }
  [[nodiscard]] constexpr std::uint32_t used() const { return bits_ & 0x7fff8; }
  [[nodiscard]] constexpr std::uint32_t entries() const { return (bits_ >> 19) & 0x7fff; }
  [[nodiscard]] constexpr owner_id owner() const { return static_cast<owner_id>(bits_ >> 34); }

  [[nodiscard]] constexpr bool unused() const { return state() <= block_state::free; }
  [[nodiscard]] constexpr bool has_entries() const {
    return state() >= block_state::leased && state() <= block_state::sealed;
  }
  [[nodiscard]] constexpr std::uint64_t contents() const { return bits_ & 0x3'ffff'fff8; }
  // Returns a word with the same size and entry count, and another state and owner.
  [[nodiscard]] constexpr block_word as(block_state state, owner_id owner = 0) const {
    return block_word(contents() | block_word(state, owner).bits_);
  }
  [[nodiscard]] constexpr block_word plus(std::uint64_t bytes, std::uint32_t count) const {
    return block_word(bits_ + bytes + (std::uint64_t{count} << 19));
  }
  constexpr bool operator==(block_word other) const { return bits_ == other.bits_; }

 private:
  std::uint64_t bits_;
};

// entry_header::order is a tag byte above a 56-bit number. The writer stores a ticket there: a
// number from a shared counter. The reader replaces it with a stamp: the record's final sequence
// number. Stamps sort before tickets, so a new reader first gets the entries that an earlier reader
// stamped, and then the rest.
constexpr std::uint64_t number_mask = (std::uint64_t{1} << 56) - 1;
constexpr std::uint64_t stamp_tag = std::uint64_t{0x9a} << 56;
constexpr std::uint64_t ticket_tag = std::uint64_t{0xc5} << 56;
// Stamp 0 marks an entry that needs no delivery: a report of lost records that repeats an earlier
// report, or a record that is kept only for a crash report.
constexpr std::uint64_t void_stamp = stamp_tag;

// Set in header::ticket while the reader sleeps. A writer that sees it wakes the reader.
constexpr std::uint64_t sleep_bit = std::uint64_t{1} << 63;

}  // namespace logchute::layout
