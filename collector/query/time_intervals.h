// Divides time into intervals of one length.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace logchute {

struct time_intervals {
  std::chrono::nanoseconds length{};  // 0 if all of time is one interval
  std::int32_t utc_offset = 0;        // in seconds; the time zone that intervals align to

  [[nodiscard]] std::int64_t start_of(std::int64_t time_ns) const {
    const std::int64_t size = length.count();
    if (size == 0) return 0;
    const std::int64_t rest = (time_ns % size + std::int64_t{utc_offset} * 1'000'000'000) % size;
    const std::int64_t into = rest < 0 ? rest + size : rest;
    return std::max(time_ns, INT64_MIN + into) - into;
  }
};

}  // namespace logchute
