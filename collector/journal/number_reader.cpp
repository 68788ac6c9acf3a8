#include "collector/journal/number_reader.h"

#include <algorithm>
#include <numeric>
#include <span>

namespace logchute {
namespace {

void read_planes(std::span<std::uint64_t> into, std::uint64_t least, column_reader& in) {
  const std::uint64_t step = in.number();
  const std::size_t width = in.count(8);
  const std::string_view planes = in.planes(width * into.size());
  std::ranges::fill(into, least);
  for (std::size_t plane = 0; plane < width; ++plane) {
    const char* const from = planes.data() + plane * into.size();
    const std::uint64_t weight = step << 8 * plane;
    for (std::size_t i = 0; i < into.size(); ++i) {
      into[i] += static_cast<unsigned char>(from[i]) * weight;
    }
  }
}

number_list read_number_column(std::size_t count, bool may_use_dictionary, column_reader& in) {
  in.spend(count * std::uint64_t{sizeof(std::uint64_t)});
  if (count < least_described) {
    number_list values(count);
    std::uint64_t previous = 0;
    for (std::uint64_t& value : values) value = previous += in.signed_number();
    return values;
  }
  const std::uint64_t least = in.signed_number();
  number_list values(count, least);
  if (in.number() == 0) return values;

  const auto form = static_cast<number_form>(in.count(may_use_dictionary ? 2 : 1));
  if (form == number_form::values) {
    read_planes(values, least, in);
  } else if (form == number_form::differences) {
    values[0] += in.number();
    read_planes(std::span(values).subspan(1), in.signed_number(), in);
    std::partial_sum(values.begin(), values.end(), values.begin());
  } else {
    const number_list distinct = read_number_column(in.count(count), false, in);
    values = read_number_column(count, false, in);
    resolve_codes(values, distinct.size());
    for (std::uint64_t& value : values) value = distinct[static_cast<std::size_t>(value)];
  }
  return values;
}

}  // namespace

number_list read_numbers(std::size_t count, column_reader& in) {
  return read_number_column(count, true, in);
}

void resolve_codes(number_list& codes, std::size_t size) {
  std::uint64_t known = 0;
  for (std::uint64_t& code : codes) {
    require_sound(code <= known);
    const bool is_new = code == 0;
    code = known - code;
    known += is_new ? 1 : 0;
  }
  require_sound(known == size);
}

}  // namespace logchute
