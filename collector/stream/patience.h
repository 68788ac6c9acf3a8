#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace logchute {

// How long the publisher may wait for one subscriber that has no room.
//
// A burst comes faster than any reader takes it, so some waiting saves many records. Sending earns
// patience and waiting spends it: a reader that drains fast never runs out, and one that is stalled
// or on a slow link has none.
//
// Once the queue is *crowded*, waiting may hold up writers. Several large records at once crowd it
// whatever the subscriber does, so waiting goes on, but it costs more, and it also spends overtime,
// which only the clock gives back.
class patience {
 public:
  using duration = std::chrono::nanoseconds;

  [[nodiscard]] duration left(bool crowded) const {
    return crowded ? std::min(credit_ / crowded_price, overtime_) : credit_;
  }

  void waited(duration time, bool crowded) {
    credit_ -= std::min(credit_, crowded ? time * crowded_price : time);
    if (crowded) overtime_ -= std::min(overtime_, time);
  }
  void sent(std::uint64_t bytes) {
    credit_ = std::min<duration>(credit_ + per_byte * bytes, most_credit);
  }
  void time_passed(duration time) { overtime_ = std::min(overtime_ + time / 10, most_overtime); }
  // A record that is over the budget leaves no room for the next, before it has earned anything.
  void giant_started() { credit_ = std::max(credit_, per_giant); }

 private:
  static constexpr duration per_byte{60};  // a reader breaks even at 16 MiB/s
  static constexpr duration per_giant = std::chrono::milliseconds(200);
  static constexpr duration most_credit = std::chrono::seconds(2);
  static constexpr duration most_overtime = std::chrono::seconds(3);
  static constexpr int crowded_price = 4;

  duration credit_ = std::chrono::milliseconds(40);  // enough for a reader to be scheduled
  duration overtime_ = most_overtime;
};

}  // namespace logchute
