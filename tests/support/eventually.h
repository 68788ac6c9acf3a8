#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <thread>

namespace logchute::test {

// Polls until `condition` holds. False after two minutes: no test depends on how long things take.
[[nodiscard]] inline bool eventually(const std::function<bool()>& condition) {
  using namespace std::chrono_literals;
  using clock = std::chrono::steady_clock;
  for (const auto start = clock::now(); !condition();) {
    const auto waited = clock::now() - start;
    if (waited > 2min) return false;
    std::this_thread::sleep_for(std::clamp<clock::duration>(waited / 8, 200us, 100ms));
  }
  return true;
}

}  // namespace logchute::test
