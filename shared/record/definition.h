// A call entry is the stored form of a log call that the collector will format. It holds only what
// changes from one call to the next. The rest is in two definitions, which many entries share: the
// context (process, thread and logger) and the site (the log statement). The queue is divided into
// blocks. Both definitions are in the entry's own block, so a block needs nothing from another
// block or from a dead process.
//
//   call_head | arguments | fields, if it has entry_flag::has_fields | the definitions that no
//   earlier entry of the block has
//
// A definition is a definition_header and its bytes, and starts at a multiple of 8. What the
// arguments and the definitions hold is in sink/call_format.h.
#pragma once

#include <array>
#include <optional>

#include "shared/record/entry.h"

namespace logchute {

struct call_head {
  // Where each definition starts, in units of 8 bytes from the start of this entry.
  std::int16_t context_at;
  std::int16_t site_at;
  std::uint32_t nanoseconds;  // within the second that the context definition gives
};
static_assert(sizeof(call_head) == 8);

// Whether an earlier definition is near enough to an entry for the 16-bit offsets of call_head.
// Both arguments are offsets in the same buffer.
constexpr bool is_in_reach(std::size_t definition_at, std::size_t entry_at) {
  return entry_at - definition_at <= 8 * std::size_t{INT16_MAX};
}
// Returns the value that the call_head of the entry at `entry_at` stores for that definition.
constexpr std::int16_t definition_offset(std::size_t definition_at, std::size_t entry_at) {
  return static_cast<std::int16_t>(static_cast<std::ptrdiff_t>(definition_at - entry_at) / 8);
}

struct definition_header {
  std::uint32_t size;   // the size of the bytes that follow; never 0
  std::uint32_t check;  // definition_check(), or 0 if there is none
};
static_assert(sizeof(definition_header) == 8);

// Returns a definition's checksum, which is never 0. The seed differs for each block and each reuse
// of a block, so an old definition fails the check.
std::uint32_t definition_check(std::string_view bytes, std::uint64_t seed);

// The block in which a call entry lies.
struct call_surroundings {
  const char* start;  // no definition lies before this
  // The next two fields let a cache tell this block apart from other blocks, and from earlier uses
  // of this block. A queue identity of 0 means that nothing may be cached, as for an entry that is
  // not in a block.
  std::uint64_t queue_identity = 0;
  std::uint64_t checksum_seed = 0;
};

// Returns the bytes of the definition at `at`, an offset from call_head, or nothing if damaged.
std::optional<std::string_view> find_definition(const entry& call, const call_surroundings& block,
                                                std::int16_t at);

// Returns the value at `offset` within the definition that `which` names, or `otherwise` if that
// place is outside the block. It is faster than find_definition(), because it checks nothing else.
template <class Value>
LOGCHUTE_ALWAYS_INLINE Value peek_definition(const entry& call, const char* block,
                                             std::int16_t call_head::*which, std::size_t offset,
                                             Value otherwise) {
  if (call.body.size() < sizeof(call_head)) return otherwise;
  const std::ptrdiff_t at = call.bytes().data() - block +
                            8 * std::ptrdiff_t{load<call_head>(call.body.data()).*which} +
                            static_cast<std::ptrdiff_t>(sizeof(definition_header) + offset);
  const std::ptrdiff_t end = call.body.data() + call.body.size() - block;
  return at >= 0 && at + std::ptrdiff_t{sizeof(Value)} <= end ? load<Value>(block + at) : otherwise;
}

// Remembers where definitions have been copied to in one buffer, so that each is copied only once.
// The blocks that hold the originals must not change while this object is in use.
struct copied_definitions {
  struct place {
    const char* from = nullptr;
    std::size_t to = 0;

    // Whether `to` is the offset of a copy of `definition`, and an entry at `entry_at` is near
    // enough to refer to that copy.
    [[nodiscard]] bool serves(const char* definition, std::size_t entry_at) const {
      return from == definition && is_in_reach(to, entry_at);
    }
  };
  place& place_of(const char* definition) {
    return places[mix_bits(reinterpret_cast<std::uintptr_t>(definition)) >> (64 - 10)];
  }

  std::array<place, 1 << 10> places;
};

// Reads the list of fields that follows the arguments of a call with these entry flags. The list is
// empty if the call has none. Returns nothing if `bytes` ends before the list does.
inline std::optional<std::string_view> read_field_list(std::uint8_t flags, std::string_view bytes) {
  if ((flags & entry_flag::has_fields) == 0) return std::string_view();
  if (bytes.size() < sizeof(std::uint32_t)) return {};
  const auto size = load<std::uint32_t>(bytes.data());
  bytes.remove_prefix(sizeof size);
  return size <= bytes.size() ? std::optional(bytes.substr(0, size)) : std::nullopt;
}

// A call's body without its definitions.
struct call_body {
  // The limit keeps the definitions within reach of call_head's 16-bit offsets.
  static constexpr std::size_t largest_arguments = 128 * KiB;

  std::string_view arguments;  // starts with the call_head
  std::string_view fields;     // a list of fields (fields.h), or empty
};

// Appends a copy of the call entry to `out`, in the form that entries have outside the queue
// (entry.h). `new_body`, if given, replaces the entry's body. Each of the entry's definitions is
// copied too, unless `known` shows that `out` has that definition already.
void append_call(const entry& call, const call_surroundings& block, byte_buffer& out,
                 copied_definitions* known = nullptr, const call_body* new_body = nullptr);

// The fast case of append_call(). Returns false unless `out` has both definitions already.
LOGCHUTE_ALWAYS_INLINE bool append_known_call(const entry& call, byte_buffer& out,
                                              copied_definitions& known) {
  if (call.body.size() < sizeof(call_head)) return false;
  const auto head = load<call_head>(call.body.data());
  const char* const context = call.bytes().data() + 8 * std::ptrdiff_t{head.context_at};
  const char* const site = call.bytes().data() + 8 * std::ptrdiff_t{head.site_at};
  const auto context_copy = known.place_of(context);
  const auto site_copy = known.place_of(site);
  const std::size_t entry_at = out.size();
  if (!context_copy.serves(context, entry_at) || !site_copy.serves(site, entry_at)) return false;
  char* const body = append_entry(out, call.header);
  platform::prefetch_for_writing(body + 1024);
  put(body, call.body);
  store(store(body, definition_offset(context_copy.to, entry_at)),
        definition_offset(site_copy.to, entry_at));
  return true;
}

}  // namespace logchute
