// Makes templates: the parts that all records of one log statement share (record_template.h).
#pragma once

#include <array>

#include "collector/journal/column_format.h"
#include "collector/journal/record_template.h"
#include "shared/util/byte_buffer.h"

namespace logchute {

// Separates one record's template from its values that are strings.
class template_splitter {
 public:
  void start(template_head head, std::string_view site = {});
  void add_value(std::string_view value) { values_.push_back(value); }
  void add_field_list(std::string_view list);
  // `extras` (a log entry's optional parts) must not be cut short. False if there are too many.
  [[nodiscard]] bool add_extras(std::string_view extras, std::size_t text_size);

  [[nodiscard]] std::string_view stored_template() const { return stored_.view(); }
  [[nodiscard]] const text_list& values() const { return values_; }

 private:
  static constexpr std::size_t most_parts = 16;

  byte_buffer stored_;
  text_list values_;
  std::array<line_extra, most_parts> lines_{};  // storage for some of the views in values_
};

}  // namespace logchute
