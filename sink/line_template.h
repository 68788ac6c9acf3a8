// Applies one of spdlog's patterns. Within a second, two lines from one call site differ only in
// the message and in the fraction of the second. So the rest of the line is prepared once.
//
// The collector (the process that writes the log files) makes its lines with this class. The sink
// uses the class too, to check that the collector would write the same line as the application's
// own spdlog. So the result depends only on the log call, never on the process that runs this code.
#pragma once

#include <string>
#include <vector>

#include "sink/call_format.h"

namespace logchute::detail {

// A flag's width, as in %-8l or %3!n.
struct flag_padding {
  enum class side : std::uint8_t { left, right, center };
  bool enabled = false;
  side where = side::left;
  bool truncate = false;
  std::uint8_t width = 0;
};

class line_template {
 public:
  // Builds the template from the spdlog pattern that `call` holds, or from spdlog's default pattern
  // if that is empty. Every pattern is supported.
  void prepare(const defined_call& call);

  // Whether put_around() may be used: the line has the message exactly once, without padding.
  [[nodiscard]] bool is_simple() const {
    return messages_.size() == 1 && !messages_[0].padding.enabled;
  }
  // The most bytes that the line takes, not counting its copies of the message.
  [[nodiscard]] std::size_t room() const { return text_.size() + 64 * messages_.size(); }
  [[nodiscard]] std::size_t message_count() const { return messages_.size(); }

  // Writes the line, and returns its end. put_message(to) writes the message and returns its end.
  template <class PutMessage>
  LOGCHUTE_ALWAYS_INLINE char* put_around(char* line, std::uint32_t nanoseconds,
                                          const PutMessage& put_message, line_extra& found) const {
    const std::uint32_t at = messages_[0].at;
    char* const message_end = put_message(put(line, {text_.data(), at}));
    char* const end = put(message_end, {text_.data() + at, text_.size() - at});
    const auto size = static_cast<std::uint32_t>(message_end - line - at);
    finish(
        line, nanoseconds, [&](place where) { return where.at + where.messages_before * size; },
        found);
    found.line_size = static_cast<std::uint32_t>(end - line);
    found.message_at = at;
    found.message_size = size;
    return end;
  }
  // Like put_around(), for any pattern. The caller must set `found.message_at` and
  // `found.message_size`.
  char* put_any(char* line, std::uint32_t nanoseconds, std::string_view message,
                line_extra& found) const;

 private:
  // A place in the line: its offset in text_, and how many copies of the message come before it.
  struct place {
    std::uint32_t at = 0;
    std::uint32_t messages_before = 0;
  };
  struct message_hole {
    std::uint32_t at;
    flag_padding padding;
  };
  struct fraction_hole {
    place where;
    std::uint32_t digits;  // how many of the nine digits of the nanoseconds are printed
  };

  template <class Offset>
  LOGCHUTE_ALWAYS_INLINE void finish(char* line, std::uint32_t nanoseconds, const Offset& offset_of,
                                     line_extra& found) const {
    for (const fraction_hole& hole : fractions_) {
      put_fraction(line + offset_of(hole.where), nanoseconds, hole.digits);
    }
    const std::uint32_t color_end = offset_of(color_end_);
    found.color_at = std::min(offset_of(color_start_), color_end);
    found.color_size = color_end - found.color_at;
  }
  static void put_fraction(char* to, std::uint32_t nanoseconds, std::uint32_t digits);

  class builder;

  std::string text_;  // the prepared line, without the message
  std::vector<message_hole> messages_;
  std::vector<fraction_hole> fractions_;
  place color_start_;
  place color_end_;
};

}  // namespace logchute::detail
