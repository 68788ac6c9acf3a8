// Exponential backoff. The waits are random, so that many collectors do not all retry at once.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <random>

namespace logchute {

class backoff {
 public:
  using duration = std::chrono::nanoseconds;
  static constexpr duration shortest = std::chrono::milliseconds(100);
  static constexpr duration longest = std::chrono::seconds(10);

  explicit backoff(std::uint32_t seed) : random_(seed) {}

  // Returns the next wait, which is between half and all of a limit that doubles at each call. If
  // the server has `asked` for a longer wait, the result is `asked` plus up to 10%.
  duration next(duration asked = {}) {
    const duration own = between(limit_ / 2, limit_);
    limit_ = std::min(2 * limit_, longest);
    return std::max(own, between(asked, asked + asked / 10));
  }
  void reset() { limit_ = shortest; }

 private:
  duration between(duration least, duration most) {
    return duration(std::uniform_int_distribution(least.count(), most.count())(random_));
  }

  std::minstd_rand random_;
  duration limit_ = shortest;
};

}  // namespace logchute
