// How long the thread that publishes records may wait for a subscriber whose outbox (its queue of
// unsent records) is full. See outbox.h for the policy.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace logchute {

// A burst arrives faster than any subscriber reads, so a short wait avoids dropping many records.
// Each byte sent adds to the allowed waiting time (the credit), and each wait subtracts from it. So
// a fast reader never runs out of credit, and a stalled or slow reader has none.
class wait_budget {
 public:
  using duration = std::chrono::nanoseconds;

  [[nodiscard]] duration left() const { return credit_; }

  void waited(duration time) { credit_ -= std::min(credit_, time); }
  void sent(std::uint64_t bytes) {
    credit_ = std::min<duration>(credit_ + per_byte * bytes, most_credit);
  }
  // A record that is larger than --stream-budget fills the outbox before the subscriber can earn
  // any credit by reading it. So the subscriber gets some credit in advance.
  void oversized_started() { credit_ = std::max(credit_, per_oversized); }

 private:
  static constexpr duration per_byte{60};  // a reader of 16 MiB/s earns as much as it spends
  static constexpr duration per_oversized = std::chrono::milliseconds(200);
  static constexpr duration most_credit = std::chrono::seconds(2);

  duration credit_ = std::chrono::milliseconds(40);  // enough for a reader to be scheduled
};

}  // namespace logchute
