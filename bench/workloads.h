// The calls that each contender makes, written once for any logging macro.
#pragma once

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cstdint>

namespace logchute::bench {

struct price {
  std::int64_t cents;
};
enum class side { buy, sell };
inline int format_as(side value) { return static_cast<int>(value); }

constexpr int site_count = 1000;

// Returns the number of the next call site, in an order that a branch predictor cannot learn.
inline int next_site() {
  static std::uint64_t state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  return static_cast<int>((state >> 33) % site_count);
}

}  // namespace logchute::bench

template <>
struct fmt::formatter<logchute::bench::price> : fmt::formatter<int> {
  static auto format(logchute::bench::price value, fmt::format_context& context) {
    return fmt::format_to(context.out(), "{}.{:02}", value.cents / 100, value.cents % 100);
  }
};

// The log call with four arguments. The variables `i` and `venue` must be in scope.
#define FOUR_FORMAT "order {} filled qty={} px={:.2f} venue={}"
#define FOUR_ARGUMENTS \
  1'000'000 + i, static_cast<int>(i % 1000), 100 + static_cast<double>(i % 977) / 7, venue

// CASE(digits) for 1000 to 1999.
// clang-format off
#define TEN_SITES(CASE, n) \
  CASE(n##0)               \
  CASE(n##1) CASE(n##2) CASE(n##3) CASE(n##4) CASE(n##5) CASE(n##6) CASE(n##7) CASE(n##8) CASE(n##9)
#define HUNDRED_SITES(CASE, n) \
  TEN_SITES(CASE, n##0) TEN_SITES(CASE, n##1) TEN_SITES(CASE, n##2) TEN_SITES(CASE, n##3) \
  TEN_SITES(CASE, n##4) TEN_SITES(CASE, n##5) TEN_SITES(CASE, n##6) TEN_SITES(CASE, n##7) \
  TEN_SITES(CASE, n##8) TEN_SITES(CASE, n##9)
#define THOUSAND_SITES(CASE) \
  HUNDRED_SITES(CASE, 10) HUNDRED_SITES(CASE, 11) HUNDRED_SITES(CASE, 12) HUNDRED_SITES(CASE, 13) \
  HUNDRED_SITES(CASE, 14) HUNDRED_SITES(CASE, 15) HUNDRED_SITES(CASE, 16) HUNDRED_SITES(CASE, 17) \
  HUNDRED_SITES(CASE, 18) HUNDRED_SITES(CASE, 19)
// clang-format on
