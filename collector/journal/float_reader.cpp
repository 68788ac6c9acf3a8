#include "collector/journal/float_reader.h"

#include "collector/journal/scaled_float.h"

namespace logchute {

number_list read_floats(std::size_t count, bool is_float32, column_reader& in) {
  const std::size_t decimals = in.count(not_scaled);
  number_list values = read_numbers(count, in);
  for (std::uint64_t& each : values) {
    const double value = unscale(each, decimals);
    each = is_float32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                      : std::bit_cast<std::uint64_t>(value);
  }
  return values;
}

}  // namespace logchute
