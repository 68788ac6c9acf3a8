// Prints counts as a table for people.
#pragma once

#include <vector>

#include "collector/query/record_counter.h"

namespace logchute {

// Each row takes one line, even if its values contain line breaks. With `bars`, each row shows its
// share of the largest count.
void write_count_table(const count_request& request, const std::vector<count_row>& rows, bool bars,
                       output& out);

}  // namespace logchute
