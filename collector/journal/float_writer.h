// A column of floating-point arguments. It keeps only the digits that the format prints, and stores
// them as scaled integers where it can: 12.345678 in "{:.2f}" is 1235, with two decimals.
#pragma once

#include <array>
#include <cmath>
#include <optional>

#include "collector/journal/number_writer.h"
#include "sink/format_reader.h"

namespace logchute {

// Rounds floats or doubles to the digits that their format prints, so that they compress better.
class float_digits {
 public:
  // Keeps all digits.
  explicit float_digits(bool is_float32 = false) : is_float32_(is_float32) {}
  // Keeps the digits that this replacement field, such as "{:.2f}", prints.
  float_digits(bool is_float32, const detail::format_field& field);

  // Returns the number to store for an argument, given as the bits of a float or a double. The
  // stored number prints as the same text as the argument.
  [[nodiscard]] LOGCHUTE_ALWAYS_INLINE std::uint64_t keep(std::uint64_t argument) const {
    const double value = is_float32_ ? std::bit_cast<float>(static_cast<std::uint32_t>(argument))
                                     : std::bit_cast<double>(argument);
    // The product's error is under 0.001, so this rounds correctly unless it is near a tie.
    if (const double scaled = std::abs(value) * scale_; scaled < 0x1p40) {
      const auto digits = static_cast<std::int64_t>(scaled + 0.5);  // NOLINT(*-incorrect-roundings)
      if (std::abs(scaled - static_cast<double>(digits)) < 0.499) {
        return static_cast<std::uint64_t>(std::signbit(value) ? ~digits : digits);
      }
    }
    return keep_slowly(value);
  }

  // `kept` holds results of keep(), and is overwritten.
  void write(number_list& kept, column_writer& out) const;

 private:
  enum class notation : std::uint8_t { shortest, fixed, scientific };

  [[nodiscard]] bool is_scaled() const { return !std::isnan(scale_); }
  [[nodiscard]] std::uint64_t keep_slowly(double value) const;
  [[nodiscard]] double round_as_printed(double value) const;

  bool is_float32_;
  notation notation_ = notation::shortest;
  std::uint8_t decimals_ = 0;  // after the point, in that notation
  double scale_ = NAN;         // 10 to the power of decimals_, if keep() makes scaled integers
};

}  // namespace logchute
