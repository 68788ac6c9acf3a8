// Gives the system clock's time at a third of the cost, for a thread that reads it often.
//
// It remembers one reading of the system clock, the anchor. For the next millisecond it adds the
// time that the processor's counter has measured since then. After that it takes a new anchor. So
// its error lasts at most a millisecond, even after a clock step, a suspend, or a move to another
// core.
//
// This clock lags behind on purpose, by 4 microseconds at most. So it is never ahead of the system
// clock, and a thread's times do not step back when the thread next reads the system clock.
#pragma once

#include <chrono>
#include <cstdint>

#include "logchute/detail/platform/counter.h"
#include "logchute/detail/platform/cpu.h"

namespace logchute::detail {

struct real_time_source {
  static bool counter_is_steady() { return platform::counter_is_steady(); }
  static std::uint64_t counter() { return platform::read_counter(); }
  static std::int64_t system_ns() {
    using namespace std::chrono;
    return duration_cast<nanoseconds>(system_clock::now().time_since_epoch()).count();
  }
};

// Each thread has its own quick_clock.
template <class Source = real_time_source>
class quick_clock {
 public:
  static constexpr std::int64_t anchor_life_ns = 1'000'000;

  // Until calibrate(), every reading comes from `system_ns`.
  constexpr explicit quick_clock(std::int64_t (*system_ns)() = Source::system_ns)
      : system_ns_(system_ns) {}

  // Takes 0.2 ms to measure the counter's rate. If no two measurements in a row agree, every
  // reading still comes from the system clock.
  void calibrate() {
    if (!Source::counter_is_steady()) return;
    double previous = measure_rate();
    for (int attempt = 0; attempt < 16 && anchor_life_ == 0; ++attempt) {
      const double rate = measure_rate();
      if (rate > 0 && rate > previous * 0.998 && rate < previous * 1.002) {
        ns_per_tick_ = static_cast<std::uint64_t>(0.997 * rate * (std::uint64_t{1} << 32));
        anchor_life_ = static_cast<std::uint64_t>(anchor_life_ns / rate);
      }
      previous = rate;
    }
  }

  // Nanoseconds since 1970.
  [[nodiscard]] std::int64_t now() { return at(Source::counter()); }
  // Like now(), given a value of the counter that has just been read.
  [[nodiscard]] LOGCHUTE_ALWAYS_INLINE std::int64_t at(std::uint64_t ticks) {
    const std::uint64_t since = ticks - anchor_.ticks;
    if (LOGCHUTE_UNLIKELY(since >= anchor_life_)) return take_anchor(ticks);
    return anchor_.ns + static_cast<std::int64_t>(since * ns_per_tick_ >> 32);
  }

  // Call this when the thread has read the system clock directly, so that now() returns no earlier
  // time.
  void forget_anchor() { anchor_.ticks = no_anchor; }
  // Returns 0 if this clock does not use the processor's counter.
  [[nodiscard]] std::uint64_t ticks_per_millisecond() const { return anchor_life_; }

 private:
  struct reading {
    std::uint64_t ticks;
    std::int64_t ns;
  };

  // Returns nanoseconds per tick, or 0 if the clock is too coarse, or has stopped or stepped back.
  static double measure_rate() {
    // Start and end just as the clock changes, so that a clock of whole microseconds is precise
    // enough.
    const reading start = wait_until(Source::system_ns() + 1);
    const reading end = wait_until(start.ns + 100'000);
    const std::int64_t ns = end.ns - start.ns;
    if (ns < 100'000 || ns > 200'000 || end.ticks <= start.ticks) return 0;
    return static_cast<double>(ns) / static_cast<double>(end.ticks - start.ticks);
  }

  static reading wait_until(std::int64_t ns) {
    std::int64_t seen = Source::system_ns();
    for (int looks = 0; seen < ns && looks < 20'000; ++looks) seen = Source::system_ns();
    return {Source::counter(), seen};
  }

  [[nodiscard]] LOGCHUTE_NEVER_INLINE std::int64_t take_anchor(std::uint64_t ticks_before) {
    const std::int64_t ns = system_ns_();
    if (anchor_life_ == 0) return ns;
    // The anchor uses a counter value that is read after the system clock, so that now() is never
    // ahead of the system clock. If the thread was interrupted between the two reads, they are too
    // far apart, and the anchor is not updated.
    const std::uint64_t ticks = Source::counter();
    if (ticks - ticks_before <= anchor_life_ / 512) anchor_ = {ticks, ns};
    return ns;
  }

  static constexpr std::uint64_t no_anchor = INT64_MAX;  // far from any real counter value
  reading anchor_{no_anchor, 0};

  std::int64_t (*system_ns_)();
  std::uint64_t anchor_life_ = 0;  // how many ticks an anchor is used for; 0 until calibrated
  std::uint64_t ns_per_tick_ = 0;  // with 32 bits of fraction
};

}  // namespace logchute::detail
