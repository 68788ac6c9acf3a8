// An entry is the stored form of a record: a header, then `size` bytes of body, padded to 8 bytes.
//
// Entries have this form in the queue, in the reader's private copy and on the network. Once copied
// out of the queue they are *plain*: `order` is the sequence number, even a large body directly
// follows its header, there is no checksum, and a loss notice includes its text. Later releases may
// add kinds of entry. A reader skips a kind that it does not know.
#pragma once

#include <cstdint>
#include <iterator>
#include <string_view>

#include "shared/util/byte_buffer.h"
#include "shared/util/bytes.h"

namespace logchute {

enum class entry_kind : std::uint8_t {
  bytes = 1,  // whatever logchute::writer was given
  log = 2,    // log_format.h
  loss = 3,   // a loss notice, which reports lost records: loss_body, then text if plain
  // The collector turns the next two kinds into `log` entries as it copies them out of the queue.
  deferred = 4,  // a format and its arguments, as release 0.2.0 writes them
  call = 5,      // a log call's arguments, and references to its constant data (definition.h)
};

namespace entry_flag {
// The record is large, and is stored in a list of blocks. The body (layout::chain_body) says where.
constexpr std::uint8_t chained = 1;
constexpr std::uint8_t low_priority = 2;
// The writer read `order` from the queue's shared counter without incrementing the counter, so
// other entries may have the same value. To break such ties, the body ends with the processor's
// time-stamp count.
constexpr std::uint8_t ticket_was_read = 4;
// Only a crash report may show this entry. It gets no sequence number, and is dropped if space is
// short.
constexpr std::uint8_t only_for_report = 8;
// In a call entry, the arguments are followed by a list of fields (fields.h): first the list's size
// in 4 bytes, and then the list.
constexpr std::uint8_t has_fields = 16;
// A call entry refers to definitions: constant data, such as the format string, that the entries of
// a block share. The top three flag bits give an upper bound on the size of those definitions. A
// copy of the entry may have to include them, so the entry grows by at most that bound when it is
// copied.
constexpr std::uint32_t definitions_bound(std::uint8_t flags) { return 64U << (flags >> 5); }
constexpr std::uint32_t largest_definitions = definitions_bound(0xff);
constexpr std::uint8_t for_definitions(std::uint32_t size) {
  return static_cast<std::uint8_t>(std::bit_width((std::max(size, 1U) - 1) / 64) << 5);
}
}  // namespace entry_flag

struct entry_header {
  std::uint64_t order;
  std::uint32_t size;
  entry_kind kind;
  std::uint8_t flags;
  // The entry's number within its block. After damage, it shows how many entries were lost.
  std::uint16_t index;
};
static_assert(sizeof(entry_header) == 16);

struct loss_body {
  std::uint64_t total;  // how many records the queue had refused when this entry was written
  std::uint64_t count;  // how many lost records this entry reports; set by the reader
  std::int64_t time_ns;
  std::int32_t utc_offset;
  std::uint32_t unused;
};
static_assert(sizeof(loss_body) == 32);

constexpr std::uint64_t entry_size(std::uint64_t body_size) {
  return sizeof(entry_header) + round_up(body_size, 8);
}

// A view of one plain entry.
struct entry {
  entry_header header;
  std::string_view body;

  [[nodiscard]] std::uint64_t seq() const { return header.order; }
  // The whole entry, header and padding included.
  [[nodiscard]] std::string_view bytes() const {
    return {body.data() - sizeof(entry_header), static_cast<std::size_t>(entry_size(body.size()))};
  }
};

// A range over the plain entries in `bytes`. It ends before the first incomplete entry.
class entries {
 public:
  explicit entries(std::string_view bytes = {}) : rest_(bytes) {}

  [[nodiscard]] bool empty() const {
    return rest_.size() < sizeof(entry_header) || entry_size(header().size) > rest_.size();
  }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  entry operator*() const {
    const entry_header front = header();
    return {front, {rest_.data() + sizeof front, front.size}};
  }
  entries& operator++() {
    rest_.remove_prefix(static_cast<std::size_t>(entry_size(header().size)));
    return *this;
  }
  bool operator==(std::default_sentinel_t) const { return empty(); }
  [[nodiscard]] entries begin() const { return *this; }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

 private:
  [[nodiscard]] entry_header header() const { return load<entry_header>(rest_.data()); }

  std::string_view rest_;
};

// Returns the sequence number of the first entry, or `if_empty` if there is none.
inline std::uint64_t first_seq_in(std::string_view plain_entries,
                                  std::uint64_t if_empty = UINT64_MAX) {
  return entries(plain_entries).empty() ? if_empty : (*entries(plain_entries)).seq();
}

// Skips the entries before the first whose sequence number is `seq` or more, and returns the rest.
inline std::string_view entries_from(std::string_view plain_entries, std::uint64_t seq) {
  entries rest(plain_entries);
  while (!rest.empty() && (*rest).seq() < seq) ++rest;
  return rest.empty() ? std::string_view() : rest.rest();
}

// Writes the header with two stores. Copying a struct that was just built would stall the
// processor.
inline char* put_header(char* to, const entry_header& header) {
  return store(store(to, header.order),
               header.size | std::uint64_t{static_cast<std::uint8_t>(header.kind)} << 32 |
                   std::uint64_t{header.flags} << 40 | std::uint64_t{header.index} << 48);
}

// Appends a plain entry whose body the caller then writes, at the returned address.
LOGCHUTE_ALWAYS_INLINE char* append_entry(byte_buffer& out, const entry_header& header) {
  const auto size = static_cast<std::size_t>(entry_size(header.size));
  char* start = out.room(size);
  store(start + size - 8, std::uint64_t{0});  // padding must not leak what the buffer held before
  out.end_at(start + size);
  return put_header(start, header);
}

// Returns the body of a loss notice for `count` records, with the current time.
loss_body loss_now(std::uint64_t count);

// Appends a plain loss entry that reads "lost N records: <cause>".
void append_loss(byte_buffer& out, std::uint64_t seq, const loss_body& loss,
                 std::string_view cause);

}  // namespace logchute
