// Reads the templates of record_template.h.
#pragma once

#include "collector/journal/column_format.h"
#include "collector/journal/record_template.h"

namespace logchute {

// A stored template, read. The views point into it.
class record_template {
 public:
  // Throws damaged_columns.
  explicit record_template(std::string_view stored);

  [[nodiscard]] template_head head() const { return head_; }
  [[nodiscard]] std::string_view site() const { return site_; }
  [[nodiscard]] std::size_t values_in_parts() const { return values_in_parts_; }
  // The most bytes that the functions below write, besides the values.
  [[nodiscard]] std::size_t room() const { return room_; }

  // `columns` are those of the parts' values. Both return the end of what they wrote.
  char* put_extras(char* to, const text_list* columns, std::size_t row,
                   std::size_t text_size) const;
  char* put_field_list(char* to, const text_list* columns, std::size_t row) const;

 private:
  struct part;
  static part take_part(std::string_view& stored);
  static char* put_part(char* to, const part& which, const text_list*& columns, std::size_t row);

  template_head head_;
  std::string_view site_;
  std::string_view parts_;
  std::size_t values_in_parts_ = 0;
  std::size_t room_ = 0;
};

}  // namespace logchute
