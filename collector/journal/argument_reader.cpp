#include "collector/journal/argument_reader.h"

#include "collector/journal/float_reader.h"
#include "collector/journal/shared_reader.h"
#include "collector/journal/text_reader.h"

namespace logchute {

stored_arguments::stored_arguments(detail::argument_types types, std::size_t rows,
                                   column_reader& in) {
  using enum detail::argument_type;
  for (; types != 0; types >>= 4) {
    const detail::argument_type type = detail::type_at(types, 0);
    if (type >= string) {
      columns_.emplace_back(read_texts(rows, in));
    } else if (type == float32 || type == float64) {
      columns_.emplace_back(read_floats(rows, type == float32, in));
    } else {
      columns_.emplace_back(read_shared_numbers(rows, in));
    }
  }
}

std::size_t stored_arguments::size_of(std::size_t row) const {
  std::size_t size = 0;
  for (const auto& column : columns_) {
    const auto* texts = std::get_if<text_list>(&column);
    size += texts != nullptr ? 4 + (*texts)[row].size() : 8;
  }
  return size;
}

char* stored_arguments::put_at(char* to, std::size_t row) const {
  for (const auto& column : columns_) {
    if (const auto* texts = std::get_if<text_list>(&column)) {
      const std::string_view value = (*texts)[row];
      to = put(store(to, static_cast<std::uint32_t>(value.size())), value);
    } else {
      to = store(to, std::get<number_list>(column)[row]);
    }
  }
  return to;
}

}  // namespace logchute
