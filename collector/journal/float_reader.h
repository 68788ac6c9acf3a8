// Reads the columns of float_writer.h.
#pragma once

#include "collector/journal/number_reader.h"

namespace logchute {

// Returns the bits of each argument.
number_list read_floats(std::size_t count, bool is_float32, column_reader& in);

}  // namespace logchute
