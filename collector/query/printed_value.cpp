#include "collector/query/printed_value.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <cmath>

#include "shared/util/number.h"

namespace logchute {
namespace {

using detail::argument_type;

// Returns nothing for a format spec that digit_format cannot describe.
std::optional<digit_format> digit_format_of(argument_type type, const detail::format_field& how) {
  using enum digit_format::negatives;
  if (!how.fill.empty() && how.fill != " ") return {};
  digit_format format{.width = how.zero ? static_cast<std::size_t>(how.width) : 0,
                      .has_plus = how.sign == '+',
                      .has_spaces = (how.width != 0 && !how.zero) || how.sign == ' '};
  switch (type) {
    case argument_type::signed_integer:
      format.sign = as_usual;
      [[fallthrough]];
    case argument_type::unsigned_integer:
    case argument_type::pointer:
      if (how.type == 'b' || how.type == 'B' || how.type == 'o') return {};
      if (how.type == 'x' || how.type == 'X' || type == argument_type::pointer) format.base = 16;
      format.has_prefix = format.base == 16 && (how.alternate || type == argument_type::pointer);
      return format;
    case argument_type::float32:
    case argument_type::float64:
      format.sign = complemented;
      format.decimals = static_cast<std::size_t>(how.precision.value_or(6));
      format.drops_zeros = how.type == 0 && !how.precision && type == argument_type::float64;
      if (how.type == 'f' || how.type == 'F' || format.drops_zeros) return format;
      return {};
    default:
      return {};
  }
}

// The value of a stored number, rounded if it has more than 53 bits.
double rounded_value(const value_column& values, std::uint64_t stored) {
  if (values.is_float()) return unscale(stored, values.decimals);
  return values.type == argument_type::signed_integer
             ? static_cast<double>(static_cast<std::int64_t>(stored))
             : static_cast<double>(stored);
}

std::size_t longest_digit_run(std::string_view text) {
  std::size_t longest = 0;
  for (std::size_t run = 0; const char letter : text) {
    run = absl::ascii_isdigit(letter) ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  return longest;
}

}  // namespace

printed_value::printed_value(std::size_t column, argument_type type, std::string_view spec)
    : column_(column) {
  // The spec does not apply to an argument of type `text`: the application has formatted that.
  const std::string format = fmt::format("{{:{}}}", type == argument_type::text ? "" : spec);
  const detail::typed_format alone{format, static_cast<detail::argument_types>(type), {}};
  const detail::format_field how = shape_of(alone).printed.at(0);
  if (type == argument_type::string && how.width == 0) return;

  plan_ = std::make_unique<format_plan>(alone);
  digits_ = digit_format_of(type, how);
  if (type >= argument_type::string || type == argument_type::character) return;
  const bool is_float = type == argument_type::float32 || type == argument_type::float64;
  letters_ = type == argument_type::boolean ? " truefals"
             : is_float                     ? " 0123456789+-.einfa"
                                            : " 0123456789+-abcdefx";
  letters_ += absl::AsciiStrToLower(std::string(how.fill));
  if ((how.type == 'e' || how.type == 'E') && how.width == 0) {
    most_digits_ = std::max<std::size_t>(how.precision.value_or(6), 3);
  }
}

bool printed_value::can_have(const text_query& query) const {
  // Do not use digits_ for a float (whose negatives are `complemented`): its text may be "nan".
  if (digits_ && digits_->sign != digit_format::negatives::complemented) {
    return digits_->can_have(query);
  }
  return letters_.empty() || (query.text.find_first_not_of(letters_) == std::string_view::npos &&
                              longest_digit_run(query.text) <= most_digits_);
}

std::optional<digit_format> printed_value::digits_of(const value_column& values) const {
  if (!digits_ || !values.is_float()) return digits_;
  digit_format format = *digits_;
  // The default format drops trailing zeros. It may also use an exponent if a number has over 4
  // decimals, and such a column cannot be searched by its digits.
  if (format.drops_zeros && values.decimals <= 4) format.decimals = values.decimals;
  if (!values.is_scaled() || format.decimals != values.decimals) return {};
  // Two numbers of more than 23 bits may stand for one float32, which prints as only one of them.
  const auto [least, greatest] = values.numbers->range();
  if (values.type == argument_type::float32 && std::max(~least, greatest) >= 1 << 23) return {};
  return format.drops_zeros && format.decimals > 4 ? std::nullopt : std::optional(format);
}

row_set printed_value::find(const value_column& values, const text_query& query) const {
  if (!plan_) return values.texts->find(query);
  if (!can_have(query)) return {};
  if (const auto format = digits_of(values)) return format->find(*values.numbers, query);
  return where_printed(values, [&](std::string_view text) { return query.is_in(text); });
}

row_set printed_value::where(const value_column& values, const detail::call_field& as_field,
                             const condition& wanted) const {
  const auto accepts = [&](std::string_view text) {
    if (as_field.type == field_type::floating && text == "-nan") text.remove_prefix(1);
    return wanted.accepts(as_field.with_value(text));
  };
  const bool is_integer = as_field.type == field_type::integer;
  if (values.numbers != nullptr && (is_integer || values.is_float()) && wanted.value_is_number()) {
    return compare_numbers(values, wanted, accepts);
  }
  // Search for the condition's value as text only if it has one spelling. Zero has "0" and "-0".
  const auto number = to_number(wanted.value());
  const bool has_one_form = as_field.type == field_type::string || !wanted.value_is_number() ||
                            (is_integer && number > 0U && wanted.value()[0] != '0');
  if (!wanted.wants_equal() || !has_one_form) return where_printed(values, accepts);
  // The condition's value may be only a part of the printed text: `file` also matches the end of a
  // path, and the text may have padding that the field lacks.
  const bool is_whole = !wanted.key().is_file() && as_field.fill == 0;
  const bool is_float = as_field.type == field_type::floating;
  return find(values, {absl::AsciiStrToLower(wanted.value()), is_whole && !is_float, is_whole});
}

// Finds the rows that may meet a numeric condition, by comparing their stored numbers. Only a value
// that is very near to the condition's number is printed, and compared exactly.
row_set printed_value::compare_numbers(const value_column& values, const condition& wanted,
                                       stored_texts::text_test test) const {
  double number = 0;
  if (!absl::SimpleAtod(wanted.value(), &number) || std::abs(number) > 1e37) {
    return where_printed(values, test);
  }
  const double margin = values.is_float() ? std::abs(number) * 1e-6 + 1e-37 : 0;
  const double low = number - margin;
  const double high = number + margin;
  const bool takes_less = wanted.accepts(std::partial_ordering::less);
  const bool takes_greater = wanted.accepts(std::partial_ordering::greater);

  const auto [least, greatest] = values.numbers->range();
  if (values.is_float() ? values.is_scaled()
                        : least >= 0 || values.type == argument_type::signed_integer) {
    if (rounded_value(values, greatest) < low) return row_set::all_if(takes_less);
    if (rounded_value(values, least) > high) return row_set::all_if(takes_greater);
  }
  std::optional<std::pair<std::uint64_t, bool>> last_printed;
  return values.numbers->where([&](std::uint64_t stored) {
    const double value = rounded_value(values, stored);
    if (value < low || value > high) [[likely]] {
      return value < low ? takes_less : takes_greater;
    }
    if (!last_printed || last_printed->first != stored) {
      last_printed = {stored, passes(values.bits_of(stored), nullptr, test)};
    }
    return last_printed->second;
  });
}

row_set printed_value::where_printed(const value_column& values,
                                     stored_texts::text_test test) const {
  if (!plan_) return values.texts->where(test);
  if (values.texts != nullptr) {
    return values.texts->where(
        [&](std::string_view text) { return passes(text.size(), text.data(), test); });
  }
  return values.numbers->where(
      [&](std::uint64_t stored) { return passes(values.bits_of(stored), nullptr, test); });
}

// Prints one value and tests the text. `bits` and `text` give the value, as in argument_values.
bool printed_value::passes(std::uint64_t bits, const char* text,
                           stored_texts::text_test test) const {
  argument_values argument;
  argument.bits[0] = bits;
  argument.strings[0] = text;
  fmt::memory_buffer printed;
  printed.resize(plan_->room(text != nullptr ? static_cast<std::size_t>(bits) : 0));
  return test({printed.data(), plan_->put_at(printed.data(), argument, nullptr)});
}

}  // namespace logchute
