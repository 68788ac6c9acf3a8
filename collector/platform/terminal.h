// Standard output, as tail and show need it.
#pragma once

#include <string_view>

namespace logchute::platform {

// Whoever read standard output has gone, as `head` does when it has seen enough.
struct output_closed {};

bool output_is_terminal();
// Writes all of it. Throws output_closed, or logchute::error.
void write_output(std::string_view bytes);
// Throws output_closed if the next write would.
void check_output();

}  // namespace logchute::platform
