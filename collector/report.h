#pragma once

#include <string_view>

namespace logchute {

// Prints "logchute: <text>" on standard error, with control bytes made harmless. Any thread.
void report(std::string_view text);

}  // namespace logchute
