#include "collector/journal/number_writer.h"

#include <absl/container/flat_hash_map.h>

#include <bitset>
#include <numeric>

namespace logchute {
namespace {

using number_span = std::span<const std::uint64_t>;

// The range of some numbers, which are compared as signed.
struct number_range {
  std::uint64_t least;
  std::uint64_t extent;  // the greatest minus the least
};

template <class Get>
number_range range_of(std::size_t count, Get get) {
  std::uint64_t least = get(0);
  std::uint64_t greatest = least;
  for (std::size_t i = 1; i < count; ++i) {
    // Most values are within the range so far, and need only this one comparison.
    if (const std::uint64_t value = get(i); value - least > greatest - least) {
      (static_cast<std::int64_t>(value) < static_cast<std::int64_t>(least) ? least : greatest) =
          value;
    }
  }
  return {least, greatest - least};
}

// Divides by multiplying, which is several times faster, and is right if there is no remainder.
class exact_divisor {
 public:
  explicit exact_divisor(std::uint64_t divisor)
      : shift_(std::countr_zero(divisor)),
        most_(UINT64_MAX / divisor),
        inverse_(divisor >> shift_) {
    // The inverse starts with 3 correct bits, and each step of Newton's method doubles that number.
    for (int i = 0; i < 5; ++i) inverse_ *= 2 - (divisor >> shift_) * inverse_;
  }
  [[nodiscard]] std::uint64_t quotient(std::uint64_t value) const {
    return std::rotr(value * inverse_, shift_);
  }
  [[nodiscard]] bool divides(std::uint64_t value) const { return quotient(value) <= most_; }

 private:
  int shift_;
  std::uint64_t most_;
  std::uint64_t inverse_;  // of the divisor's odd part, modulo 2^64
};

// Writes the lowest `width` bytes of each get(i) as planes: byte 0 of every value, then byte 1, and
// so on. The inner loops have a fixed length, so that compilers use vector instructions for them.
template <class Get>
void split_into_planes(std::size_t count, Get get, std::size_t width, char* planes) {
  constexpr std::size_t group = 32;
  std::size_t done = 0;
  for (; width <= 4 && done + group <= count; done += group) {
    std::array<std::uint32_t, group> values;
    for (std::size_t i = 0; i < group; ++i) values[i] = static_cast<std::uint32_t>(get(done + i));
    for (std::size_t plane = 0; plane < width; ++plane) {
      std::array<char, group> bytes;
      for (std::size_t i = 0; i < group; ++i) bytes[i] = static_cast<char>(values[i] >> 8 * plane);
      store(planes + plane * count + done, bytes);
    }
  }
  for (; done < count; ++done) {
    std::uint64_t value = get(done);
    for (std::size_t plane = 0; plane < width; ++plane, value >>= 8) {
      planes[plane * count + done] = static_cast<char>(value);
    }
  }
}

// Stores each get(i) - range.least, divided by the greatest common divisor of them all. The divisor
// saves space for times from a coarse clock, and for aligned addresses.
template <class Get>
void write_planes(std::size_t count, Get get, number_range range, column_writer& out) {
  std::uint64_t step = std::max<std::uint64_t>(range.extent, 1);
  exact_divisor divisor(step);
  for (std::size_t i = 0; i < count && step != 1; ++i) {
    const std::uint64_t offset = get(i) - range.least;
    if (!divisor.divides(offset)) divisor = exact_divisor(step = std::gcd(step, offset));
  }
  const auto width = static_cast<std::size_t>(std::bit_width(range.extent / step) + 7) / 8;
  out.number(step);
  out.number(width);

  byte_buffer planes;
  char* const start = planes.room(width * count);
  const auto offset = [=](std::size_t i) { return get(i) - range.least; };
  const auto quotient = [=](std::size_t i) { return divisor.quotient(offset(i)); };
  step == 1 ? split_into_planes(count, offset, width, start)
            : split_into_planes(count, quotient, width, start);
  out.planes({start, width * count}, count);
}

// Chooses how to store the values, by estimating from a sample the bits that each form would take.
number_form choose_form(number_span values, number_range range, bool may_use_dictionary) {
  const std::size_t samples = std::min<std::size_t>(values.size() - 1, 128);
  const std::size_t stride = (values.size() - 1) / samples;
  std::size_t value_bits = 0;
  std::size_t difference_bits = 0;
  std::size_t repeats = 0;  // how many samples equal one of the 16 values before them
  std::bitset<1024> seen;
  for (std::size_t i = 1; i <= samples * stride; i += stride) {
    value_bits += std::bit_width(values[i] - range.least);
    difference_bits += std::bit_width(to_zigzag(values[i] - values[i - 1]));
    seen.set(mix_bits(values[i]) >> 54);
    if (range.extent > UINT16_MAX) {
      const std::size_t recent = std::min<std::size_t>(i, 16);
      repeats += std::ranges::count(values.subspan(i - recent, recent), values[i]) != 0 ? 1 : 0;
    }
  }
  const std::size_t least_bits = std::min(value_bits, difference_bits);
  const bool has_few_values =
      seen.count() < samples * 3 / 4 && (std::bit_width(seen.count()) + 3) * samples < least_bits;
  const bool has_repeats = repeats > samples / 4 && least_bits > 8 * samples;
  // A range that fits in one byte needs no dictionary: zstd gives each byte value its own code.
  if (may_use_dictionary && range.extent > UINT8_MAX && (has_few_values || has_repeats)) {
    return number_form::dictionary;
  }
  return difference_bits + samples < value_bits ? number_form::differences : number_form::values;
}

void write_number_column(number_span values, bool may_use_dictionary, column_writer& out);

void write_with_dictionary(number_span values, column_writer& out) {
  absl::flat_hash_map<std::uint64_t, std::size_t> indexes;
  number_list distinct;
  number_list codes;
  codes.reserve(values.size());
  for (const std::uint64_t value : values) {
    const auto [found, is_new] = indexes.try_emplace(value, distinct.size());
    codes.push_back(distinct.size() - found->second);
    if (is_new) distinct.push_back(value);
  }
  out.number(distinct.size());
  write_number_column(distinct, false, out);
  write_number_column(codes, false, out);
}

void write_number_column(number_span values, bool may_use_dictionary, column_writer& out) {
  if (values.size() < least_described) {
    std::uint64_t previous = 0;
    for (const std::uint64_t value : values) {
      out.signed_number(value - std::exchange(previous, value));
    }
    return;
  }
  const auto value = [at = values.data()](std::size_t i) { return at[i]; };
  const number_range range = range_of(values.size(), value);
  out.signed_number(range.least);
  out.number(range.extent);
  if (range.extent == 0) return;

  const number_form form = choose_form(values, range, may_use_dictionary);
  out.number(static_cast<std::uint64_t>(form));
  if (form == number_form::values) return write_planes(values.size(), value, range, out);
  if (form == number_form::dictionary) return write_with_dictionary(values, out);

  const auto difference = [at = values.data()](std::size_t i) { return at[i + 1] - at[i]; };
  const number_range differences = range_of(values.size() - 1, difference);
  out.number(values[0] - range.least);
  out.signed_number(differences.least);
  write_planes(values.size() - 1, difference, differences, out);
}

}  // namespace

void write_numbers(number_span values, column_writer& out) {
  write_number_column(values, true, out);
}

}  // namespace logchute
