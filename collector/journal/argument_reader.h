// Reads the columns of argument_writer.h.
#pragma once

#include <variant>

#include "collector/journal/column_reader.h"
#include "collector/journal/record_template.h"

namespace logchute {

class stored_arguments {
 public:
  stored_arguments() = default;
  stored_arguments(detail::argument_types types, std::size_t rows, column_reader& in);

  [[nodiscard]] std::size_t size_of(std::size_t row) const;
  char* put_at(char* to, std::size_t row) const;

 private:
  std::vector<std::variant<number_list, text_list>> columns_;
};

}  // namespace logchute
