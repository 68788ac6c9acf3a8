// Reads one column of the journal: the same argument (argument_writer.h), text or field value from
// each record of one log statement.
#pragma once

#include "collector/journal/number_reader.h"
#include "collector/journal/record_template.h"
#include "collector/journal/scaled_float.h"
#include "collector/journal/text_reader.h"

namespace logchute {

// Exactly one of `numbers` and `texts` is set.
struct value_column {
  value_column() = default;
  value_column(detail::argument_type of_type, std::size_t rows, column_reader& in);

  [[nodiscard]] bool is_float() const {
    return type == detail::argument_type::float32 || type == detail::argument_type::float64;
  }
  // Whether the column has floats, and stores them all as integers (see scaled_float.h).
  [[nodiscard]] bool is_scaled() const;

  // Converts a stored number back to the bits of a call's argument.
  [[nodiscard]] std::uint64_t bits_of(std::uint64_t stored) const {
    if (!is_float()) return stored;
    const double value = unscale(stored, decimals);
    return type == detail::argument_type::float32
               ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
               : std::bit_cast<std::uint64_t>(value);
  }

  detail::argument_type type{};
  std::size_t decimals = 0;  // of floats; see scaled_float.h
  stored_numbers* numbers = nullptr;
  stored_texts* texts = nullptr;
};

}  // namespace logchute
