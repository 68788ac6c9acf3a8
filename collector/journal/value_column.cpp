#include "collector/journal/value_column.h"

namespace logchute {

value_column::value_column(detail::argument_type of_type, std::size_t rows, column_reader& in)
    : type(of_type) {
  if (type >= detail::argument_type::string) {
    texts = &read_texts(rows, in);
  } else if (is_float()) {
    decimals = in.count(not_scaled);
    numbers = &read_numbers(rows, in);
  } else {
    numbers = &read_shared_numbers(rows, in);
  }
}

bool value_column::is_scaled() const {
  if (!is_float() || decimals == not_scaled) return false;
  const stored_numbers::bounds range = numbers->range();
  return range.least >= -scaled_limit && range.greatest < scaled_limit;
}

}  // namespace logchute
