#include "collector/render/time_text.h"

#include <absl/time/civil_time.h>

#include <cstdlib>

namespace logchute {
namespace {

constexpr auto digit_pairs = [] {
  std::array<std::array<char, 2>, 100> pairs{};
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    pairs[i] = {static_cast<char>('0' + i / 10), static_cast<char>('0' + i % 10)};
  }
  return pairs;
}();

LOGCHUTE_ALWAYS_INLINE char* put_digits(char* to, std::uint64_t value, int width) {
  char* at = to + width;
  for (; at - to >= 2; value /= 100) store(at -= 2, digit_pairs[value % 100]);
  if (at != to) *to = digit_pairs[value % 10][1];
  return to + width;
}

char* put_field(char* to, std::int64_t value, int width, char after) {
  return store(put_digits(to, static_cast<std::uint64_t>(value), width), after);
}

std::int64_t floor_div(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

}  // namespace

void time_text::refresh(std::int64_t time_ns, std::int32_t utc_offset) {
  const std::int64_t ms = floor_div(time_ns, ns_per_ms);
  const std::int64_t second = floor_div(ms, 1000);
  start_ns_ = static_cast<std::uint64_t>(ms) * ns_per_ms;
  utc_offset_ = utc_offset;
  put_digits(&text_[20], static_cast<std::uint64_t>(ms - second * 1000), 3);

  if (second + utc_offset == local_second_) return;
  local_second_ = second + utc_offset;
  const absl::CivilSecond civil = absl::CivilSecond(1970) + local_second_;
  char* to = put_field(text_.data(), civil.year(), 4, '-');
  to = put_field(to, civil.month(), 2, '-');
  to = put_field(to, civil.day(), 2, ' ');
  to = put_field(to, civil.hour(), 2, ':');
  to = put_field(to, civil.minute(), 2, ':');
  put_field(to, civil.second(), 2, '.');
}

char* time_text::put_rfc3339(char* to, std::int64_t time_ns, std::int32_t utc_offset) {
  // RFC 3339 allows only offsets of whole minutes, under a day. For other offsets, print UTC.
  if (utc_offset % 60 != 0 || utc_offset <= -86400 || utc_offset >= 86400) utc_offset = 0;
  char* end = put_local(to, time_ns, utc_offset);
  to[10] = 'T';
  end = put_digits(end, since_start(time_ns), 6);
  end = store(end, utc_offset < 0 ? '-' : '+');
  const auto minutes = static_cast<std::uint32_t>(std::abs(utc_offset) / 60);
  return put_digits(put_field(end, minutes / 60, 2, ':'), minutes % 60, 2);
}

}  // namespace logchute
