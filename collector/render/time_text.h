// Formats the time of a record quickly.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "shared/util/bytes.h"

namespace logchute {

// Prints times in a record's own time zone, and caches the text of the last millisecond printed.
class time_text {
 public:
  // Writes text such as "2027-01-01 09:30:00.123", and returns its end.
  char* put_local(char* to, std::int64_t time_ns, std::int32_t utc_offset) {
    if (since_start(time_ns) >= ns_per_ms || utc_offset != utc_offset_) [[unlikely]] {
      refresh(time_ns, utc_offset);
    }
    return store(to, text_);
  }
  // Writes 35 bytes such as "2027-01-01T09:30:00.123456789+01:00", and returns their end.
  char* put_rfc3339(char* to, std::int64_t time_ns, std::int32_t utc_offset);
  static std::string rfc3339(std::int64_t time_ns, std::int32_t utc_offset) {
    char text[40];
    return {text, time_text().put_rfc3339(text, time_ns, utc_offset)};
  }

 private:
  static constexpr std::uint64_t ns_per_ms = 1'000'000;

  // Unsigned, so that times from a damaged record wrap instead of overflowing.
  [[nodiscard]] std::uint64_t since_start(std::int64_t time_ns) const {
    return static_cast<std::uint64_t>(time_ns) - start_ns_;
  }
  void refresh(std::int64_t time_ns, std::int32_t utc_offset);

  std::uint64_t start_ns_ = 0;
  // No record has this offset, so the first call fills the cache.
  std::int64_t utc_offset_ = INT64_MIN;
  std::int64_t local_second_ = INT64_MIN;
  std::array<char, 23> text_{};
};

}  // namespace logchute
