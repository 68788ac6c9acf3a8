#include "collector/journal/digit_search.h"

#include <absl/container/inlined_vector.h>
#include <absl/numeric/int128.h>
#include <absl/strings/ascii.h>

#include <bit>

namespace logchute {
namespace {

// The digits of a query, without any sign, prefix or spaces around them.
struct wanted_digits {
  std::uint64_t value = 0;
  std::size_t count = 0;
  std::optional<std::size_t> decimals;  // how many digits follow the point, if there is one
  bool at_start = false;
  bool at_end = false;
  bool is_negative = false;
};

// Returns nothing if no number that is printed in this format can contain the query's text.
std::optional<wanted_digits> digits_in(const text_query& query, const digit_format& format) {
  std::string_view text = query.text;
  if (text.empty() && query.at_start && query.at_end) return {};
  wanted_digits wanted{.at_start = query.at_start, .at_end = query.at_end};
  const auto skip = [&](std::string_view before) {
    if (!text.starts_with(before)) return false;
    text.remove_prefix(before.size());
    return wanted.at_start = true;
  };
  if (format.has_spaces) {
    while (skip(" ")) continue;
    for (; text.ends_with(' '); text.remove_suffix(1)) wanted.at_end = true;
  }
  wanted.is_negative = format.sign != digit_format::negatives::none && skip("-");
  if (format.has_plus) skip("+");
  if (format.has_prefix && !skip("0x")) skip("x");
  if (format.drops_zeros) wanted.at_end = false;

  for (const char letter : text) {
    if (letter == '.' && format.decimals != 0 && !wanted.decimals) {
      wanted.decimals = text.size() - wanted.count - 1;
      if (*wanted.decimals > format.decimals) return {};
      continue;
    }
    const bool is_decimal = absl::ascii_isdigit(static_cast<unsigned char>(letter));
    if (!is_decimal && (format.base != 16 || letter < 'a' || letter > 'f')) return {};
    const absl::uint128 more =
        absl::uint128(wanted.value) * format.base + (is_decimal ? letter - '0' : letter - 'a' + 10);
    if (more > UINT64_MAX) return {};
    wanted.value = absl::Uint128Low64(more);
    ++wanted.count;
  }
  return wanted;
}

std::uint64_t magnitude_of(std::uint64_t value, digit_format::negatives sign) {
  if (sign == digit_format::negatives::none || value >> 63 == 0) return value;
  return sign == digit_format::negatives::complemented ? ~value : 0 - value;
}

// The numbers that have the wanted digits at one digit position.
struct digit_window {
  std::uint64_t modulus;  // removes the digits left of that position; 0 if not needed
  std::uint64_t first;
  std::uint64_t count;

  [[nodiscard]] bool has(std::uint64_t number) const {
    const bool is_mask = (modulus & (modulus - 1)) == 0;
    return (is_mask ? number & (modulus - 1) : number % modulus) - first < count;
  }
};
using digit_windows = absl::InlinedVector<digit_window, 8>;

// Returns one window for each position at which the wanted digits may appear in a number from
// `least` to `greatest`.
digit_windows windows_for(const wanted_digits& wanted, const digit_format& format,
                          std::uint64_t least, std::uint64_t greatest) {
  std::size_t most_digits = 0;
  for (std::uint64_t rest = greatest; rest != 0; rest /= format.base) ++most_digits;
  // Each zero that is dropped from the end leaves room for one more at the start.
  const std::size_t padded = format.width + (format.drops_zeros ? format.decimals : 0);
  most_digits = std::max({most_digits, padded, format.decimals + 1});
  absl::uint128 span = 1;  // base ^ wanted.count, but it stops growing once above `greatest`
  for (std::size_t i = 0; i < wanted.count && span <= greatest; ++i) span *= format.base;

  digit_windows windows;
  absl::uint128 unit = 1;
  for (std::size_t after = 0; after + wanted.count <= most_digits && unit <= UINT64_MAX;
       ++after, unit *= format.base) {
    const bool fits = wanted.decimals
                          ? after + *wanted.decimals == format.decimals
                          : after >= format.decimals ||
                                (!wanted.at_start && after + wanted.count <= format.decimals);
    if (!fits || (wanted.at_end && after != 0)) continue;
    absl::uint128 first = wanted.value * unit;
    std::uint64_t modulus =
        wanted.at_start || span > greatest / unit ? 0 : absl::Uint128Low64(span * unit);
    if (modulus != 0 && least / modulus == greatest / modulus) {
      // All numbers in the range have the same higher digits, so no modulus is needed.
      first += least - least % std::exchange(modulus, 0);
    }
    if (first > greatest || (modulus == 0 && first + unit <= least)) continue;
    windows.push_back({modulus, absl::Uint128Low64(first), absl::Uint128Low64(unit)});
  }
  return windows;
}

}  // namespace

bool digit_format::can_have(const text_query& query) const {
  return digits_in(query, *this).has_value();
}

row_set digit_format::find(stored_numbers& numbers, const text_query& query) const {
  const std::optional<wanted_digits> wanted = digits_in(query, *this);
  if (!wanted) return {};
  const stored_numbers::bounds range = numbers.range();
  if (wanted->is_negative && range.least >= 0) return {};
  // A query of only zeros may match the padding or the "0x", so any row may match.
  if (wanted->value == 0 && (wanted->count == 0 || width > 1 || has_prefix)) return row_set::all();

  std::uint64_t least = magnitude_of(static_cast<std::uint64_t>(range.least), sign);
  std::uint64_t greatest = magnitude_of(static_cast<std::uint64_t>(range.greatest), sign);
  if (range.least < 0) {
    greatest = sign == negatives::none ? UINT64_MAX : std::max(least, greatest);
    least = 0;
  }
  const digit_windows windows = windows_for(*wanted, *this, least, greatest);
  if (windows.empty()) return {};
  if (const digit_window only = windows[0];
      windows.size() == 1 && only.modulus == 0 && range.least >= 0) {
    return numbers.where([only](std::uint64_t value) { return value - only.first < only.count; });
  }
  return numbers.where([all = std::span(windows), way = sign](std::uint64_t value) {
    const std::uint64_t number = magnitude_of(value, way);
    for (const digit_window& each : all) {
      if (each.has(number)) return true;
    }
    return false;
  });
}

}  // namespace logchute
