// How far a subscriber has got, in a form that outlives the connection and the collector.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace logchute {

// Each subscriber has a send queue for each priority. The value is also used as an array index.
enum priority : std::uint8_t { high, normal, low };
constexpr std::array<priority, 3> priorities{high, normal, low};

// How far a subscriber has got in one queue. Every record whose sequence number is below `next` for
// its priority was delivered, reported as missed, or not asked for.
struct position {
  std::uint64_t queue_identity = 0;
  std::array<std::uint64_t, 3> next{};

  static position at(std::uint64_t identity, std::uint64_t seq) {
    return {identity, {seq, seq, seq}};
  }
  // The lowest number in `next`. Sequence numbers start at 1, so 0 counts as 1.
  [[nodiscard]] std::uint64_t least() const {
    return std::max<std::uint64_t>(std::ranges::min(next), 1);
  }
  bool operator==(const position&) const = default;
};

// When a queue is deleted and created again, the new queue counts from 1 while writers still use
// the old one. So a cursor has a position for each of the last few queue identities.
class cursor {
 public:
  static constexpr std::size_t most_queues = 8;

  cursor() = default;
  explicit cursor(const position& only) : positions_{only} {}

  // Parses the result of text(). Throws logchute::error.
  static cursor parse(std::string_view text);
  [[nodiscard]] std::string text() const;

  // Moves forward only. A position of all zeros is ignored.
  void advance(const position& to);
  // Does nothing if the cursor has no position for this queue.
  void move_back(std::uint64_t identity, priority rank, std::uint64_t seq);
  // Whether this cursor is at least as far as `other`, in each queue that `other` has.
  [[nodiscard]] bool covers(const cursor& other) const;
  [[nodiscard]] const position* find(std::uint64_t identity) const;
  // Ordered by when they were last advanced, the most recent last.
  [[nodiscard]] const std::vector<position>& positions() const { return positions_; }
  [[nodiscard]] bool empty() const { return positions_.empty(); }
  bool operator==(const cursor&) const = default;

 private:
  std::vector<position> positions_;
};

}  // namespace logchute
