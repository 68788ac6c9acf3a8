// Decides whether the collector can apply a formatter's pattern. The collector must write the same
// bytes as this program's own spdlog, so the two are compared on sample calls.
#pragma once

#include <optional>
#include <string>

#include "logchute/detail/spdlog_internals.h"

namespace logchute::detail {

struct pattern_traits {
  std::optional<line_pattern> for_collector;  // empty if the collector cannot apply the pattern
  bool stateless = false;  // whether the formatter's clones would write the same lines
};

LOGCHUTE_ALWAYS_INLINE bool has_mdc() {
#if SPDLOG_VERSION >= 11400 && !defined(SPDLOG_NO_TLS)
  return !spdlog::mdc::get_context().empty();
#else
  return false;
#endif
}

// Appends the keys and values of this thread's MDC (spdlog's mapped diagnostic context). Each key
// and each value is preceded by its size, in 4 bytes.
inline void append_mdc([[maybe_unused]] spdlog::memory_buf_t& out) {
#if SPDLOG_VERSION >= 11400 && !defined(SPDLOG_NO_TLS)
  for (const auto& pair : spdlog::mdc::get_context()) {
    const std::string_view key = pair.first;
    const std::string_view value = pair.second;
    const std::size_t at = out.size();
    out.resize(at + size_of(key) + size_of(value));
    put_argument(put_argument(out.data() + at, key), value);
  }
#endif
}

// Compares the collector's lines with those of `model`. The samples cover each month, weekday and
// level, both halves of the day, and long and empty names.
inline bool collector_writes_the_same(const line_pattern& pattern, const spdlog::formatter& model) {
  const std::unique_ptr<spdlog::formatter> formatter = model.clone();
  spdlog::memory_buf_t mdc;
  append_mdc(mdc);
  const std::string long_text(70, 'x');
  for (unsigned i = 0; i < 14; ++i) {
    const std::string_view text = std::string_view(long_text).substr(0, i * i * i % 71);
    const sample_call call{1'704'067'200 + std::int64_t{i} * (32 * 86'400 + 2 * 3600 + 61),
                           i * i * i * i * i * 1000,  // some clocks count only microseconds
                           static_cast<std::uint8_t>(i % 7),
                           std::size_t{1} << 2 * i,
                           text.substr(0, 3 * i),
                           text,
                           i % 3 == 0 ? 0 : static_cast<int>(i * i * i),
                           "folder/file.cpp",
                           "function"};
    const auto time =
        std::chrono::seconds(call.second) + std::chrono::nanoseconds(call.nanoseconds);
    spdlog::details::log_msg message(
        spdlog::log_clock::time_point(
            std::chrono::duration_cast<spdlog::log_clock::duration>(time)),
        call.line == 0 ? spdlog::source_loc{}
                       : spdlog::source_loc{call.file, call.line, call.function},
        {call.logger.data(), call.logger.size()},
        static_cast<spdlog::level::level_enum>(call.level),
        {call.message.data(), call.message.size()});
    message.thread_id = call.thread;
    spdlog::memory_buf_t line;
    formatter->format(message, line);
    if (collectors_line(pattern, call, {mdc.data(), mdc.size()}) !=
        std::string_view(line.data(), line.size())) {
      return false;
    }
  }
  return true;
}

inline pattern_traits traits_of(const spdlog::formatter& formatter) {
  std::optional<line_pattern> pattern = formatter_reader().read(formatter);
  if (!pattern) return {};
  const bool stateless = is_stateless(pattern->pattern);
  if (!collector_can_apply(pattern->pattern)) return {{}, stateless};
  const std::uint8_t zone = pattern->flags;
  for (const int quirks : {0, +line_pattern::long_september, +line_pattern::wide_date,
                           line_pattern::long_september | line_pattern::wide_date}) {
    pattern->flags = static_cast<std::uint8_t>(zone | quirks);
    if (collector_writes_the_same(*pattern, formatter)) return {pattern, stateless};
  }
  return {{}, stateless};
}

}  // namespace logchute::detail
