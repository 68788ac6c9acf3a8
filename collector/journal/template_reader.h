// Reads record templates: what the records of one log statement share (see record_template.h).
#pragma once

#include "collector/journal/column_format.h"
#include "collector/journal/record_template.h"
#include "shared/record/fields.h"

namespace logchute {

// A parsed template. Its views point into the stored bytes. Its functions may throw
// damaged_columns.
class record_template {
 public:
  struct part : part_head {
    std::string_view content;

    // For part_form::field_list. The fields have no values.
    void each_field(function_ref<void(const field&)> visit) const;
  };

  explicit record_template(std::string_view stored);

  [[nodiscard]] std::string_view stored() const { return stored_; }
  [[nodiscard]] template_head head() const { return head_; }
  [[nodiscard]] std::string_view site() const { return site_; }
  void each_part(function_ref<void(const part&)> visit) const;

  // How many values each record has: its arguments, any other value that its record_form lists, and
  // the values of the parts.
  [[nodiscard]] std::size_t values() const { return values_; }
  [[nodiscard]] std::size_t arguments() const { return (std::bit_width(types_) + 3) / 4; }
  [[nodiscard]] std::size_t values_before_parts() const {
    return arguments() + (head_.form == record_form::call ? 0 : 1);
  }
  [[nodiscard]] detail::argument_type type_of(std::size_t value) const {
    return value < arguments() ? detail::type_at(types_, value) : detail::argument_type::string;
  }

  // The most bytes that put_extras() and put_field_list() write, besides the values.
  [[nodiscard]] std::size_t room() const { return room_; }
  // These rebuild a record's extras (its tagged metadata) or its list of fields, and return the end
  // of the output. `values` are the record's values from index values_before_parts() on.
  char* put_extras(char* to, const std::string_view* values, std::size_t text_size) const;
  char* put_field_list(char* to, const std::string_view* values) const;

 private:
  std::string_view stored_;
  template_head head_;
  std::string_view site_;
  detail::argument_types types_ = 0;
  std::string_view parts_;
  std::size_t values_ = 0;
  std::size_t room_ = 0;
};

}  // namespace logchute
