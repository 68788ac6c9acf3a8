#include "collector/journal/float_writer.h"

#include <absl/strings/charconv.h>
#include <fmt/format.h>

#include "collector/journal/scaled_float.h"

namespace logchute {
namespace {

double narrowed(double value, bool is_float32) {
  return is_float32 ? static_cast<float>(value) : value;
}

// Returns the value as a scaled integer, or nothing if unscale() would not give it back exactly.
std::optional<std::uint64_t> scale_exactly(double value, std::size_t decimals, bool is_float32) {
  const double scaled = std::abs(value) * powers_of_ten[decimals];
  if (!(scaled < static_cast<double>(scaled_limit - 1))) return {};
  const auto digits = static_cast<std::uint64_t>(scaled + 0.5);  // NOLINT(*-incorrect-roundings)
  const std::uint64_t stored = std::signbit(value) ? ~digits : digits;
  return narrowed(unscale(stored, decimals), is_float32) == value ? std::optional(stored)
                                                                  : std::nullopt;
}

// Rounds the value to `digits` significant digits, and returns the nearest double. Returns nothing
// if that needs exact arithmetic: near a rounding tie, or for a very large or very small value.
std::optional<double> round_to_digits(double value, std::size_t digits) {
  if (digits > 12) return {};
  const double size = std::abs(value);
  const auto factor = std::ranges::partition_point(
      powers_of_ten, [&](double power) { return size * power < powers_of_ten[digits - 1]; });
  if (factor == powers_of_ten.end() || size * *factor >= powers_of_ten[digits]) return {};
  const double rounded = std::floor(size * *factor + 0.5);
  if (std::abs(size * *factor - rounded) > 0.499) return {};
  return std::copysign(rounded / *factor, value);
}

// Replaces each double by the integer value × 10^decimals, and returns `decimals`. If that would
// lose precision, it changes nothing and returns not_scaled.
std::size_t scale_all(number_list& values, bool is_float32) {
  std::size_t decimals = 0;
  for (const std::uint64_t bits : values) {
    while (!scale_exactly(std::bit_cast<double>(bits), decimals, is_float32)) {
      if (++decimals == not_scaled) return not_scaled;
    }
  }
  number_list scaled;
  scaled.reserve(values.size());
  for (const std::uint64_t bits : values) {
    const auto stored = scale_exactly(std::bit_cast<double>(bits), decimals, is_float32);
    if (!stored) return not_scaled;
    scaled.push_back(*stored);
  }
  values = std::move(scaled);
  return decimals;
}

}  // namespace

float_digits::float_digits(bool is_float32, const detail::format_field& field)
    : is_float32_(is_float32) {
  if (field.type == 0 && !field.precision) return;
  const bool is_fixed = field.type == 'f' || field.type == 'F';
  const bool is_general = !is_fixed && field.type != 'e' && field.type != 'E';
  notation_ = is_fixed ? notation::fixed : notation::scientific;
  decimals_ = static_cast<std::uint8_t>(field.precision.value_or(6));
  if (is_general && decimals_ != 0) --decimals_;  // its precision counts the first digit too
  if (is_fixed && decimals_ <= most_decimals) scale_ = powers_of_ten[decimals_];
}

// The value that is nearest to the printed digits.
double float_digits::round_as_printed(double value) const {
  // A float can hold any 6 significant digits.
  if (notation_ == notation::scientific && (!is_float32_ || decimals_ < 6)) {
    if (const auto rounded = round_to_digits(value, decimals_ + std::size_t{1})) {
      return narrowed(*rounded, is_float32_);
    }
  }
  const auto print = [&](double number) {
    char digits[48];
    if (char* end = is_scaled() ? put_fixed_point(digits, number, decimals_) : nullptr) {
      return std::string(digits, end);
    }
    return notation_ == notation::fixed ? fmt::format("{:.{}f}", number, decimals_)
                                        : fmt::format("{:.{}e}", number, decimals_);
  };
  const std::string printed = print(value);
  double parsed = value;
  absl::from_chars(printed.data(), printed.data() + printed.size(), parsed);
  parsed = narrowed(parsed, is_float32_);
  return print(parsed) == printed ? parsed : value;  // they differ at the ends of the type's range
}

std::uint64_t float_digits::keep_slowly(double value) const {
  if (std::isnan(value)) {  // only its sign is printed
    return std::uint64_t{std::signbit(value) ? 0xfff8U : 0x7ff8U} << 48;
  }
  if (notation_ != notation::shortest && std::isfinite(value)) value = round_as_printed(value);
  // A value that cannot be scaled is stored as a double's bits. Only the bits of a value near
  // 1e-308 could be mistaken for a scaled integer, and the rounding above has made such a value 0.
  const auto scaled = is_scaled() ? scale_exactly(value, decimals_, is_float32_) : std::nullopt;
  return scaled.value_or(std::bit_cast<std::uint64_t>(value));
}

void float_digits::write(number_list& kept, column_writer& out) const {
  out.number(is_scaled() ? decimals_ : scale_all(kept, is_float32_));
  write_numbers(kept, out);
}

}  // namespace logchute
