#include "collector/stream/patience.h"

#include <gtest/gtest.h>

namespace logchute::test {
namespace {

using namespace std::chrono_literals;

// How long the publisher waits in a minute of overload, for a reader of this speed.
std::chrono::milliseconds waited_for(std::uint64_t bytes_per_second, bool crowded) {
  patience account;
  patience::duration total{};
  for (int step = 0; step < 60'000; ++step) {
    account.time_passed(1ms);
    account.sent(bytes_per_second / 1000);
    const auto wait = std::min<patience::duration>(account.left(crowded), 1ms);
    account.waited(wait, crowded);
    total += wait;
  }
  return std::chrono::floor<std::chrono::milliseconds>(total);
}

TEST(patience, only_a_fast_reader_is_waited_for) {
  EXPECT_EQ(waited_for(100'000'000, false), 60s);
  EXPECT_LT(waited_for(1'250'000, false), 5s);
  EXPECT_LT(waited_for(0, false), 50ms);
}

TEST(patience, no_reader_holds_a_crowded_queue_for_long) {
  EXPECT_GT(waited_for(1'000'000'000, true), 3s);
  EXPECT_LE(waited_for(1'000'000'000, true), 3s + 6s);

  patience stopped_while_fast;
  stopped_while_fast.sent(1'000'000'000);
  EXPECT_EQ(stopped_while_fast.left(true), 500ms);
}

}  // namespace
}  // namespace logchute::test
