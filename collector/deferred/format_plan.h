// A format string that is parsed once, so that formatting a record only fills in the arguments.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "logchute/detail/arguments.h"
#include "shared/record/fields.h"

namespace logchute {

namespace detail {
struct format_field;
}

struct argument_values {
  // For each argument: the bits of a number, or the size of an argument_type::string or ::text.
  std::array<std::uint64_t, detail::max_arguments> bits;
  std::array<const char*, detail::max_arguments> strings;  // not set for a number
};

class format_plan {
 public:
  // The types must be valid. A format that the sink never leaves to the collector (format_reader.h)
  // is printed unchanged, after "[logchute: cannot format]" and before its arguments.
  explicit format_plan(const detail::typed_format& format);
  format_plan(const format_plan&) = delete;
  format_plan& operator=(const format_plan&) = delete;
  ~format_plan();

  [[nodiscard]] bool is_for(const detail::typed_format& format) const {
    return format.types == types_ && format.format == format_ && format.names == names_;
  }
  // Returns roughly how many bytes of memory the plan takes.
  [[nodiscard]] std::size_t footprint() const;

  // Returns the room that put_at() needs, if the strings and texts total `strings_size` bytes.
  [[nodiscard]] std::size_t room(std::size_t strings_size) const {
    return room_ + growth_ * strings_size;
  }
  // Writes the message, and returns its end. If `places` is not null, it must be a copy of
  // printed_fields(), and gets each value's position. The message must then be under 64 KiB.
  char* put_at(char* to, const argument_values& args, char* places) const;

  // The list of the fields that the message shows (extra_tag::printed_fields). It is empty if the
  // call has no fields, or if needs_list(): the message then does not show every value exactly.
  [[nodiscard]] std::string_view printed_fields() const { return printed_fields_; }
  [[nodiscard]] bool needs_list() const { return needs_list_; }
  void each_field_name(function_ref<void(std::string_view)> visit) const;
  // Adds all the call's fields. It overwrites `scratch`, which must have room() bytes.
  void add_fields(const argument_values& args, char* scratch, field_list& to) const;

 private:
  struct step;
  struct value_step;
  void add_step(const detail::format_field& field);
  void plan_fields();

  std::string format_;
  std::string names_;
  detail::argument_types types_;
  std::string text_;  // all that is not a replacement field, and some padding
  std::vector<step> steps_;
  std::vector<value_step> values_;  // one for each of the record's fields
  std::string printed_fields_;
  bool needs_list_ = false;
  std::size_t tail_at_ = 0;  // the offset in text_ of the text after the last replacement field
  std::size_t room_ = 0;
  std::size_t growth_ = 1;
};

}  // namespace logchute
