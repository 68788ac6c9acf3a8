// Stores the log levels that `logchute level` has set (overrides) in the queue's header. Each edit
// makes a new version of the list, whose number is its generation. Each application that listens
// for overrides holds a numbered slot, and answers with the generation that it has applied.
#include "shared/levels/level_table.h"

#include <array>
#include <thread>

#include "shared/util/hash.h"

namespace logchute {
namespace {

constexpr std::size_t region_at = 1408;
constexpr std::uint8_t levels_version = 1;
constexpr std::size_t copy_words = 144;
constexpr std::uint32_t slots_per_word = 32;

constexpr std::uint64_t editor_byte = std::uint64_t{1} << 47;
constexpr std::uint64_t slot_byte(std::uint32_t slot) { return editor_byte + 1 + slot; }

// The bytes of one copy of the overrides, without its hash.
using packed_overrides = std::array<char, 8 * (copy_words - 1)>;
constexpr std::size_t packed_start = 2;
constexpr std::size_t bytes_before_topic = 10;

std::uint64_t check_of(const packed_overrides& bytes, std::uint32_t generation) {
  return hash({bytes.data(), bytes.size()}, generation);
}

packed_overrides pack(const level_overrides& all) {
  packed_overrides bytes{levels_version, static_cast<char>(all.size())};
  std::size_t at = packed_start;
  for (const auto& [topic, value, until] : all) {
    if (topic.size() > level_table::longest_topic) {
      throw error("a topic may have " + std::to_string(level_table::longest_topic) +
                  " bytes at most; shorten it with a *");
    }
    if (bytes_before_topic + topic.size() > bytes.size() - at) {
      throw error(
          "there is no room for another override; cover several loggers with a *, or "
          "remove some with `logchute level --reset`");
    }
    char* to = store(&bytes[at], std::int64_t{until.time_since_epoch().count()});
    to = store(store(to, value), static_cast<std::uint8_t>(topic.size()));
    at += bytes_before_topic + topic.copy(to, topic.size());
  }
  return bytes;
}

level_overrides unpack(const packed_overrides& bytes) {
  level_overrides all;
  std::string_view rest(&bytes[packed_start], bytes.size() - packed_start);
  for (auto count = load<std::uint8_t>(&bytes[1]); count > 0; --count) {
    if (rest.size() < bytes_before_topic) return {};
    const std::chrono::milliseconds until(load<std::int64_t>(rest.data()));
    const auto value = load<level>(&rest[8]);
    const auto size = load<std::uint8_t>(&rest[9]);
    rest.remove_prefix(bytes_before_topic);
    if (value > level::off || size > rest.size()) return {};
    all.push_back({std::string(rest.substr(0, size)), value, level_override::time_point(until)});
    rest.remove_prefix(size);
  }
  return all;
}

}  // namespace

struct level_table::region {
  layout::atomic32 generation;
  // The last generation whose newest override matched a logger in some application.
  layout::atomic32 matched;
  // Each word has a generation in its high half. Its low half has a bit for each of 32 slots, which
  // is set once that slot's listener has applied that generation.
  alignas(64) layout::atomic64 answers[slots / slots_per_word];
  layout::atomic64 copies[2][copy_words];
};

void drop_expired(level_overrides& all, level_override::time_point now) {
  std::erase_if(all, [&](const level_override& each) { return each.until <= now; });
}

level_table::level_table(const mapped_queue& queue)
    : queue_(queue),
      shared_(*reinterpret_cast<region*>(reinterpret_cast<char*>(&queue.header()) + region_at)) {
  static_assert(offsetof(region, answers) == 64 && offsetof(region, copies) == 320);
  static_assert(sizeof(layout::header) <= region_at &&
                region_at + sizeof(region) <= layout::geometry::notes_at);
}

std::uint32_t level_table::generation() const {
  return shared_.generation.load(std::memory_order_acquire);  // pairs with publish()
}

level_table::contents level_table::read() const {
  for (;;) {
    const std::uint32_t seen = generation();
    const auto& copy = shared_.copies[seen % 2];
    // If these acquire loads see a word that a later edit has written, then generation() below no
    // longer returns `seen`.
    const std::uint64_t check = copy[0].load(std::memory_order_acquire);
    packed_overrides bytes;
    for (std::size_t word = 1; word < copy_words; ++word) {
      store(&bytes[8 * (word - 1)], copy[word].load(std::memory_order_acquire));
    }
    if (check == check_of(bytes, seen)) {
      if (bytes[0] != levels_version) return {.generation = seen, .too_new = true};
      return {seen, unpack(bytes)};
    }
    if (generation() == seen) return {seen};
  }
}

level_overrides level_table::in_force() const {
  contents found = read();
  if (found.too_new) {
    throw error("the levels in " + queue_.name().label() +
                " were set by a later release of logchute; use that one");
  }
  drop_expired(found.overrides, level_override::now());
  return std::move(found.overrides);
}

void level_table::edit(const std::function<void(level_overrides&)>& change,
                       std::chrono::steady_clock::time_point deadline) const {
  std::optional<platform::byte_lock> turn;
  while (!(turn = queue_.lock(editor_byte))) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw error("another `logchute level` is changing " + queue_.name().label() +
                  " and has not finished; if it is stopped, resume or end it");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  level_overrides all = in_force();
  change(all);
  publish(all);
}

void level_table::publish(const level_overrides& all) const {
  const packed_overrides bytes = pack(all);
  const std::uint32_t next = generation() + 1;
  auto& copy = shared_.copies[next % 2];
  copy[0].store(check_of(bytes, next), std::memory_order_release);
  for (std::size_t word = 1; word < copy_words; ++word) {
    copy[word].store(load<std::uint64_t>(&bytes[8 * (word - 1)]), std::memory_order_release);
  }
  shared_.generation.store(next, std::memory_order_release);
}

level_table::tally level_table::count() const {
  const std::uint32_t current = generation();
  tally found;
  for (std::uint32_t first = 0; first < slots; first += slots_per_word) {
    if (!queue_.locked(slot_byte(first), slots_per_word)) continue;
    // This acquire load pairs with answer(), so the value of `matched` that is read below is at
    // least as new as `word`.
    const auto word = shared_.answers[first / slots_per_word].load(std::memory_order_acquire);
    for (std::uint32_t bit = 0; bit < slots_per_word; ++bit) {
      if (!queue_.locked(slot_byte(first + bit))) continue;
      ++found.listening;
      if (word >> 32 == current && (word >> bit & 1) != 0) ++found.applied;
    }
  }
  found.matched = shared_.matched.load(relaxed) == current;
  return found;
}

std::optional<level_table::slot> level_table::take_slot() const {
  const std::uint32_t start = platform::process_id();
  for (std::uint32_t probe = 0; probe < slots; ++probe) {
    const std::uint32_t number = (start + probe) % slots;
    if (auto lock = queue_.lock(slot_byte(number))) return slot{number, std::move(*lock)};
  }
  return {};
}

void level_table::answer(const slot& from, std::uint32_t applied, bool matched) const {
  layout::atomic64& word = shared_.answers[from.number / slots_per_word];
  const std::uint64_t bit = std::uint64_t{1} << from.number % slots_per_word;
  // Load `word` before checking the generation, so that a listener's late answer for old overrides
  // never replaces an answer for newer ones.
  for (std::uint64_t seen = word.load(std::memory_order_acquire); generation() == applied;) {
    if (matched && shared_.matched.load(relaxed) != applied)
      shared_.matched.store(applied, relaxed);
    const std::uint64_t next = (seen >> 32 == applied ? seen : std::uint64_t{applied} << 32) | bit;
    if (next == seen || word.compare_exchange_weak(seen, next, std::memory_order_acq_rel)) return;
  }
}

}  // namespace logchute
