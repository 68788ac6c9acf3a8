// A queue's recent used bytes and rates, which `logchute stat` plots from repeated status requests.
#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <string>

#include "collector/status/status.h"

namespace logchute {

class trend {
 public:
  static constexpr std::size_t length = 30;
  using series = std::deque<double>;  // the newest is last

  void add(json_view status, std::chrono::steady_clock::time_point now);

  series used_bytes;
  // Both rates are empty until the same collector has answered twice in a row.
  series records_a_second;
  series bytes_a_second;

 private:
  struct trend_sample {
    std::chrono::steady_clock::time_point time;
    std::uint64_t collector;
    std::uint64_t records;
    std::uint64_t bytes;
  };
  std::optional<trend_sample> last_;
};

// A bar chart that is trend::length characters wide, scaled to the highest value. Only 0 gets the
// lowest bar.
std::string sparkline(const trend::series& values);

}  // namespace logchute
