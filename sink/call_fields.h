// Decides which arguments of a log call become fields: named values that the record stores for
// searches. The collector and the application both use this code, so a call has the same fields
// whichever of them formats it. A "replacement field" is something else: a `{}` in the format.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "shared/record/fields.h"
#include "sink/format_reader.h"

namespace logchute::detail {

// A named argument, or an argument that the format prints as NAME={}.
struct call_field {
  std::string name;
  std::size_t argument = 0;
  field_type type = field_type::string;
  // The `{}` that prints this argument, as an index in call_shape::printed. Nothing for a named
  // argument that is not printed.
  std::optional<std::size_t> printed;
  // The format spec that gives the field's value: without padding, and with an integer in decimal.
  // It is unused for an argument_type::text, which is formatted only once.
  std::string value_spec;
  char fill = 0;                   // what an argument_type::text is padded with, or 0
  bool message_has_value = false;  // the message shows the value byte for byte

  // Makes the field. `formatted` is the argument printed with value_spec. For an
  // argument_type::text, it is the text that the application has already formatted.
  [[nodiscard]] field with_value(std::string_view formatted) const;
};

// A format, split into its parts. The views point into the format.
struct call_shape {
  std::vector<format_field> printed;  // each replacement field, in order
  std::vector<std::string> texts;     // the text before each replacement field, and after the last
  std::vector<call_field> fields;     // the fields that the format prints, in order, then the rest

  // Whether the message or a field shows the argument, or a part of it.
  [[nodiscard]] bool shows(std::size_t argument) const;
};

// The shape is empty if the format cannot be read.
call_shape shape_of(std::string_view format, const argument_list& arguments);
call_shape shape_of(const typed_format& format);

field_type field_type_of(argument_type type);

// Adds a field for each of spdlog's MDC values. In `mdc`, each key and each value is stored as a
// 4-byte size and then the bytes.
void add_mdc(field_list& to, std::string_view mdc);

}  // namespace logchute::detail
