// Reads the columns of text_writer.h.
#pragma once

#include "collector/journal/number_reader.h"

namespace logchute {

// The views are valid as long as the reader.
text_list read_texts(std::size_t count, column_reader& in);

}  // namespace logchute
