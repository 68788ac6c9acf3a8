// A record's *template* is all that it shares with the other records of one log statement: the site
// (format and source location), the level, the constant extras (tagged metadata) and the field
// names. A chunk stores each template once, and a column for each *value* that varies.
//
//   template_head | a call's site, after its size | parts
//
// A *part* stands for one extra of a log entry, or for a call's list of fields.
#pragma once

#include "shared/record/record.h"
#include "sink/call_format.h"

namespace logchute {

// The kind of record. It decides which values come before the values of the parts:
enum class record_form : std::uint8_t {
  call,           // an unformatted call; its values are the arguments
  call_with_mdc,  // the same, with the context's MDC values as one more value
  log,            // a formatted record; its value is the text
  other,          // any other entry; its value is the whole body
};

struct template_head {
  record_form form;
  std::uint8_t flags;   // entry_flag
  std::uint8_t detail;  // a log entry's level, or another entry's kind

  [[nodiscard]] bool is_call() const { return form <= record_form::call_with_mdc; }
};

// A part is a part_head and its content.
enum class part_form : std::uint8_t {
  constant,    // the extra's bytes are the same in each record, and are the content
  value,       // no content; the extra's bytes are stored in a column
  field_list,  // the content has each field's type, name size and name; values are in columns
};

struct part_head {
  extra_tag tag;
  std::uint16_t content_size;
  part_form form;
  std::uint8_t values;
};
static_assert(sizeof(part_head) == 6);

constexpr std::size_t field_head_size = 4;  // as in fields.h

// Replaces the sizes in a line_extra by their differences from the text's size. The differences
// seldom change, so they compress well. Doing this twice gives the sizes back.
inline line_extra relative_to_text(line_extra line, std::size_t text_size) {
  line.line_size = static_cast<std::uint32_t>(text_size) - line.line_size;
  line.message_size = static_cast<std::uint32_t>(text_size) - line.message_size;
  return line;
}

}  // namespace logchute
