// Text that cannot drive a terminal.
#pragma once

#include <string_view>

#include "collector/render/output.h"

namespace logchute {

// Control characters but for tab and newline, and bytes that are not UTF-8, become \xNN.
void append_inert(std::string_view text, output& out);

// JSON lets some control characters through. Escaped, they mean the same.
void append_inert_json(std::string_view json, output& out);

}  // namespace logchute
