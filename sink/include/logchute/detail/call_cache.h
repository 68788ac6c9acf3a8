// A cache of the log calls that one thread has made. A call's entry in the queue refers to two
// definitions, which hold the data that many calls share (sink/call_format.h): the context
// (process, thread, logger and current second) and the site (the log statement). Each block of the
// queue needs its own copy of them. The cache holds both, ready to be copied, and remembers where
// they are in the block that the thread is filling.
//
// A lookup compares contents, and not only addresses. That is because a format may be made at run
// time, and a logger or a whole library may be replaced by another at the same address.
#pragma once

#include <array>
#include <cstdint>
#include <new>
#include <string_view>

#include "logchute/detail/arguments.h"
#include "logchute/detail/kept_block.h"

namespace logchute::detail {

// The data that is the same in every call of one log statement.
struct call_site {
  std::string_view format;
  const char* file;
  const char* function;
  int line;  // 0 if there is no source location
  std::uint8_t level;
  std::uint8_t flags;
  format_reason reason;
  std::uint8_t unused = 0;

  static constexpr std::uint8_t literal_source = 1;  // `file` and `function` never change
  static constexpr std::uint8_t preformatted = 2;    // the one argument is the whole message
  static constexpr std::uint8_t from_our_logger = 4;
  // The call is below the logger's level, and is kept only for a crash report.
  static constexpr std::uint8_t only_for_report = 8;

  // Returns the fields from `line` to `unused` as one word, so that they compare quickly.
  [[nodiscard]] std::uint64_t numbers() const {
    return load<std::uint64_t>(reinterpret_cast<const char*>(this) + offsetof(call_site, line));
  }
};

// A call's *settings* are one number, which is never 0. settings_of() makes it from the id of the
// sink's line_style. with_depth() then adds how many low_priority scopes the thread is in. A cached
// call is valid only while this number stays the same.
inline std::uint64_t settings_of(std::uint64_t style_id) { return mix_bits(style_id); }
inline std::uint64_t with_depth(std::uint64_t settings, unsigned low_priority_depth) {
  return settings + (std::uint64_t{low_priority_depth} << 32);
}

// Returns the key that chooses a call's place in the cache. Different calls may have the same key.
// `other_thread` is the thread id that spdlog has passed with the record, or 0 if the call is
// simply the current thread's.
LOGCHUTE_ALWAYS_INLINE std::uint64_t call_key(const call_site& site, std::string_view logger,
                                              std::size_t other_thread) {
  const auto address = [](std::string_view text) {
    return std::uint64_t{reinterpret_cast<std::uintptr_t>(text.data())};
  };
  return mix_bits(address(site.format) + 5 * address(logger) + (site.numbers() << 12) +
                  logger.size() + (std::uint64_t{other_thread} << 28));
}

// A cached context. The bytes of its definition follow this struct in memory.
struct alignas(64) known_context {
  std::uint64_t style = 0;  // line_style::id
  std::int64_t second_start_ns = 0;
  std::uint32_t size = 0;
  std::uint32_t epoch = 0;  // identifies the block that last got a copy (kept_block::epoch())
  std::uint32_t at = 0;     // the definition's offset in that block

  [[nodiscard]] char* bytes() { return reinterpret_cast<char*>(this + 1); }
};

// A call site, with the context that it was last used in. The site's definition follows this
// struct.
struct alignas(64) known_call {
  static constexpr std::size_t format_at = 24;  // the format's offset in bytes()

  std::uint64_t key = 0;       // call_key()
  std::uint64_t settings = 0;  // from settings_of(), or 0 if the fast path must not be used
  std::uint64_t numbers = 0;   // call_site::numbers()
  argument_types types = 0;
  const char* file = nullptr;
  const char* function = nullptr;
  std::size_t thread = 0;
  std::size_t format_size = 0;
  std::size_t logger_size = 0;
  const char* logger = nullptr;  // the logger's name, inside `context`
  known_context* context = nullptr;

  // Where this call's two definitions were last copied to. `epoch` identifies the block
  // (kept_block::epoch()), and the `_at` fields are offsets in it. The copied context is valid for
  // one second, which starts at `second_start_ns`.
  std::int64_t second_start_ns = 0;
  std::uint32_t epoch = 0;
  std::uint32_t definitions_at = 0;  // both offsets, packed by places_of()
  std::uint32_t site_at = 0;

  entry_label label = 0;
  std::uint16_t size = 0;  // the size of bytes()
  std::uint16_t names_size = 0;
  std::uint16_t file_size = 0;
  // Whether some argument that the application must turn into text (argument_type::text) has a
  // format spec, as in "{:>8}", or is not printed at all.
  bool has_specs = false;

  [[nodiscard]] const char* bytes() const { return reinterpret_cast<const char*>(this + 1); }

  // Packs the offsets of both definitions into one word. Each is 16 bits, in units of 8 bytes.
  // 0x8000 is added to each, so that head_at() can subtract an entry's offset from both at once,
  // with no borrow from one half to the other.
  static std::uint32_t places_of(std::uint32_t context_at, std::uint32_t site_at) {
    return (context_at / 8 | site_at / 8 << 16) + 0x8000'8000;
  }
  // Returns the first 8 bytes of the body (a call_head) for an entry at offset `entry_at` in the
  // block. They hold the distance from the entry to each definition, and `nanoseconds`.
  [[nodiscard]] std::uint64_t head_at(std::uint32_t entry_at, std::uint64_t nanoseconds) const {
    return ((definitions_at - entry_at / 8 * 0x1'0001) ^ 0x8000'8000) | nanoseconds << 32;
  }

  [[nodiscard]] LOGCHUTE_ALWAYS_INLINE bool is_for(const call_site& site, argument_types of_types,
                                                   std::string_view names) const {
    const char* const format = bytes() + format_at;
    return types == of_types && numbers == site.numbers() && format_size == site.format.size() &&
           names_size == names.size() && same_bytes(format, site.format) &&
           (names.empty() || same_bytes(format + format_size, names)) &&
           (LOGCHUTE_UNLIKELY((site.flags & call_site::literal_source) == 0)
                ? site.line == 0 || has_source_of(site)
                : file == site.file && function == site.function);
  }
  // Whether the source file and function equal those of `site`, compared byte by byte.
  [[nodiscard]] bool has_source_of(const call_site& site) const noexcept;

  // Copies the call's context and site definitions to the end of the entry's body, unless the block
  // has them already. The body has `body_size` bytes so far. Returns its new size.
  std::size_t put_definitions(const body_place& place, std::uint32_t block_epoch,
                              std::size_t body_size) noexcept;
  // Like put_definitions(), for the block that the thread keeps between log calls. Returns 0 if the
  // block has no room, or if the context is for another second than `time_ns`.
  std::size_t try_put_definitions(const kept_block& block, std::int64_t time_ns,
                                  std::size_t body_size) noexcept;
};

// One thread's cache of its log calls. When the cache is full, it is cleared. storage_ is left
// uninitialised, so the pages that a thread has not used take no memory.
class call_cache {
 public:
  call_cache() { clear(); }  // NOLINT(cppcoreguidelines-pro-type-member-init): see above

  // Returns the call that has this key, or else some other call. The caller must check which.
  LOGCHUTE_ALWAYS_INLINE known_call& find(std::uint64_t key) {
    auto* found = at<known_call>(calls_[key >> key_shift]);
    if (LOGCHUTE_UNLIKELY(found->key != key))
      found = at<known_call>(calls_[(key >> key_shift) ^ 1]);
    return *platform::opaque(found);
  }
  // Returns the last context that was added with a similar key, or else an empty context.
  known_context& find_context(std::uint64_t key) {
    return *at<known_context>(contexts_[key >> context_shift]);
  }

  // Call this function before adding a call and a context. `size` is the total size of their
  // definitions.
  void make_room(std::size_t size);
  known_call& add(std::uint64_t key, std::size_t size);
  known_context& add_context(std::uint64_t key, std::size_t size);
  void clear();

 private:
  static constexpr int key_shift = 64 - 13;
  static constexpr int context_shift = 64 - 9;
  static constexpr std::size_t unit = 64;

  template <class Known>
  Known* at(std::uint16_t place) {
    return std::launder(static_cast<Known*>(static_cast<void*>(storage_ + unit * place)));
  }
  template <class Known>
  std::uint16_t allocate(std::size_t size);

  // Hash tables whose slots hold offsets in storage_. A call may be in either of two neighbouring
  // slots.
  std::array<std::uint16_t, std::size_t{1} << (64 - key_shift)> calls_;
  std::array<std::uint16_t, std::size_t{1} << (64 - context_shift)> contexts_;
  std::size_t used_;
  alignas(unit) char storage_[std::size_t{512} * 1024];
};

}  // namespace logchute::detail
