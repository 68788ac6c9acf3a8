// A column of 64-bit integers. It is stored as its values, as their differences or through a
// dictionary, whichever a sample shows to be smallest. The result is split into byte planes: the
// lowest byte of every number, then the next byte of every number, and so on.
#pragma once

#include <span>
#include <vector>

#include "collector/journal/column_writer.h"

namespace logchute {

// The number of values is not stored, so the reader must know it.
void write_numbers(std::span<const std::uint64_t> values, column_writer& out);

}  // namespace logchute
