// Limits the records about a program that crashes repeatedly. The first ten deaths with the same
// process name and cause each get a record. Later deaths are collected into summary records, which
// are written at intervals that grow to a minute.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>

namespace logchute {

// The limiter reads no clock, because its caller passes in the time.
class crash_loop_limiter {
 public:
  using clock = std::chrono::steady_clock;

  // Whether a record may be written now, when `waiting` deaths have no record yet.
  [[nodiscard]] bool allows_record(std::size_t waiting, clock::time_point now) const {
    return !summarises(now) || now >= last_record_ + interval_ || waiting >= most_waiting;
  }
  // Whether the next record is a summary of all the deaths that are waiting.
  [[nodiscard]] bool summarises(clock::time_point now) const {
    return records_ >= single_records && !is_over(now);
  }
  // Whether there has been no record for so long that the crash loop counts as over.
  [[nodiscard]] bool is_over(clock::time_point now) const {
    return now >= last_record_ + 2 * longest_interval;
  }

  void note_record(clock::time_point now) {
    if (is_over(now)) *this = {};
    if (records_++ >= single_records) interval_ = std::min(2 * interval_, longest_interval);
    last_record_ = now;
  }

 private:
  static constexpr std::size_t single_records = 10;
  static constexpr std::size_t most_waiting = 256;  // each uses a slot in the table of writers
  static constexpr std::chrono::seconds longest_interval{60};

  std::size_t records_ = 0;
  std::chrono::seconds interval_{1};
  clock::time_point last_record_;
};

}  // namespace logchute
