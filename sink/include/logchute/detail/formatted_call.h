// Describes a log call that the application formats itself, while the call passes through spdlog to
// a logchute::sink. The sink uses this description to get the format string and the record's fields
// (named values, as in "id={}"). Both are the same as if the collector had formatted the call.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "logchute/detail/argument_pack.h"

namespace logchute::detail {

// The call's arguments, with functions that inspect and print them through the application's own
// fmt or std::format.
struct formattable_arguments {
  const void* args;
  // Returns argument_type::none for an index past the last argument.
  argument_type (*type_at)(const void* args, std::size_t index);
  void (*append)(const void* args, std::string_view format, std::string& to);
};

// Arguments from which the collector would make the same message.
struct portable_arguments {
  argument_types types;
  any_arguments args;
};

class formatted_call {
 public:
  // `names` has each argument's name and a zero byte, or is empty. `portable` is the arguments in
  // the form that the collector can format, or null if it cannot.
  formatted_call(std::string_view format, std::string_view names,
                 const formattable_arguments& arguments, const portable_arguments* portable)
      : format_(format), names_(names), arguments_(arguments), portable_(portable) {}

  // Builds the message one `{}` at a time, and remembers the text of each. This is needed if a
  // custom formatter prints the value of one of the record's fields: that text goes into both the
  // message and the field, and the formatter must not run twice. In other cases this returns
  // nothing, and the caller makes the message. It throws whatever formatting throws.
  std::optional<std::string_view> try_format_in_pieces();

  void set_message(std::string_view message);
  // Whether `message` is this call's message. False if a sink has changed it, perhaps to hide a
  // secret.
  [[nodiscard]] bool has_message(std::string_view message) const;

  [[nodiscard]] std::string_view format() const { return format_; }
  // Returns arguments that the sink can store instead of the message, or null. Storing them costs
  // less than building the list of fields in the application.
  [[nodiscard]] const portable_arguments* portable() const { return portable_; }
  // Returns the call's list of fields (shared/record/fields.h), which is built on first use.
  std::string_view fields();

 private:
  [[nodiscard]] bool may_have_fields() const;

  std::string_view format_;
  std::string_view names_;
  formattable_arguments arguments_;
  const portable_arguments* portable_;

  std::string_view message_;
  std::uint64_t message_hash_ = 0;
  std::string pieces_;  // the message, if it was made in pieces
  // The offset in pieces_ at which each literal text and each formatted `{}` ends.
  std::vector<std::size_t> piece_ends_;
  std::optional<std::string> fields_;
};

}  // namespace logchute::detail
