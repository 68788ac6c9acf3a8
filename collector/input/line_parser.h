// Takes a record's time, level, logger, message and fields from a line of JSON or logfmt.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "shared/record/log_format.h"

namespace logchute {

// A record that was made from a line of input, and is not yet in a queue.
struct input_record {
  std::optional<std::int64_t> time_ns;  // if the line has a time
  level severity = level::info;
  std::string logger;
  std::string message;
  std::string fields;   // a list of fields, as shared/record/fields.h stores it
  bool parsed = false;  // the line was JSON or logfmt, and is not merely kept as text
};

enum class input_format : std::uint8_t { text, json, logfmt };

// Pass in `record` the level and the logger to use if the line has none. The message is the whole
// line if the line has no message, does not parse, or has more fields than `room_for_fields` bytes
// can hold.
input_record parse_line(std::string_view line, input_format style, input_record record,
                        std::size_t room_for_fields);

}  // namespace logchute
