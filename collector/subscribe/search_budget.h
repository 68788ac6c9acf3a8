// Limits how long a search may run on a thread that other subscribers need too.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>

namespace logchute {

// All searches together may use half of the thread's time. Unused time is carried over, up to one
// second. A search that needs more moves to a thread of its own. Log calls never wait for a search.
class search_budget {
 public:
  using clock = std::chrono::steady_clock;

  // Returns when this search must stop. `sharers` is how many searches share the thread's time.
  [[nodiscard]] clock::time_point deadline(clock::time_point now, std::size_t sharers) {
    const auto count = static_cast<clock::rep>(sharers);
    const clock::duration earned = (now - std::min(now, updated_)) / (2 * count);
    updated_ = std::max(now, updated_);
    credit_ = std::min<clock::duration>(credit_ + earned, most_credit / count);
    return now + credit_;
  }
  void spend(clock::duration time) { credit_ = std::max(credit_ - time, -most_credit); }

 private:
  static constexpr clock::duration most_credit = std::chrono::seconds(1);

  clock::duration credit_ = most_credit;
  clock::time_point updated_;
};

}  // namespace logchute
