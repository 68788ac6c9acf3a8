// Why an application formats some log calls itself, and how to let the collector format them.
#pragma once

#include <array>
#include <string_view>

namespace logchute {

struct format_reason_text {
  std::string_view name;  // as in the status document
  std::string_view cause;
  std::string_view cure;
};

// In the order of detail::format_reason, without its first value, `none`.
constexpr auto format_reason_texts = std::to_array<format_reason_text>({
    {"member_call",
     "they reach the sink as text, through a member function of spdlog::logger, a subclass, an "
     "async logger, or a file that does not include <logchute/spdlog.h>",
     "include <logchute/spdlog.h>, and log with spdlog::info() or SPDLOG_LOGGER_INFO() to a plain "
     "synchronous logger"},
    {"other_sink", "another sink accepts their level too",
     "raise the level of that sink, or remove it and watch with `logchute tail`"},
    {"custom_formatter", "the sink has a custom formatter or flag",
     "use a pattern that has only spdlog's own flags"},
    {"format", "they have a format or a value that only the application's fmt can print",
     "pass numbers and strings, with simple fields such as {} or {:.2f}"},
    {"size", "their records are larger than a block of the queue",
     "log less in each call, or create the queue with a larger --block-size"},
});

}  // namespace logchute
