// One of spdlog's patterns, in the form in which the collector (the process that writes the log
// files) applies it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace logchute::detail {

struct line_pattern {
  // These flags are stored in the queue, so their values must not change.
  static constexpr std::uint8_t utc = 1;
  // The next two flags imitate some versions of spdlog. With long_september, %b gives "Sept", not
  // "Sep". With wide_date, %D is padded as if it had ten characters, not eight.
  static constexpr std::uint8_t long_september = 2;
  static constexpr std::uint8_t wide_date = 4;

  std::string pattern = "%+";
  std::string eol;
  std::uint8_t flags = 0;

  bool operator==(const line_pattern& other) const {
    return pattern == other.pattern && eol == other.eol && flags == other.flags;
  }
};

// A made-up call, with which the sink checks that the collector would write what spdlog writes.
struct sample_call {
  std::int64_t second;
  std::uint32_t nanoseconds;
  std::uint8_t level;
  std::size_t thread;
  std::string_view logger;
  std::string_view message;
  int line;
  const char* file;
  const char* function;
};

// Whether the collector can format lines with this pattern. It cannot if the pattern is empty,
// prints the time since the last record, gives %& a width, or has too many % flags.
bool collector_can_apply(std::string_view pattern);
// Whether clones of a formatter with this pattern, on other threads, would write the same lines.
bool is_stateless(std::string_view pattern);
// The line that the collector would write, if this process made that call.
std::string collectors_line(const line_pattern& pattern, const sample_call& call,
                            std::string_view mdc);

}  // namespace logchute::detail
