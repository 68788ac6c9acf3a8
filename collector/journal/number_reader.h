// Reads the columns of number_writer.h.
#pragma once

#include "collector/journal/column_reader.h"

namespace logchute {

number_list read_numbers(std::size_t count, column_reader& in);

// A dictionary lists the distinct values in the order of their first use. A value's *code* is 0 at
// its first use, and later says how far it is from the dictionary's end at that time. So values
// that are used for a short time only, such as request ids, have small codes too.
//
// Replaces each code by its value's index in a dictionary of `size` values.
void resolve_codes(number_list& codes, std::size_t size);

}  // namespace logchute
