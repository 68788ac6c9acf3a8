// Splits a line of JSON or logfmt into its names and typed values.
#pragma once

#include <string_view>

#include "shared/record/fields.h"

namespace logchute {

using member_visitor = function_ref<void(const field&)>;

// Both functions return false if the line is not in their format. They may already have called
// `visit` for a part of the line.

// The line must be one object. The members of a nested object get dotted names, an array becomes
// its JSON text, and a null is left out.
bool read_json_line(std::string_view line, member_visitor visit);

// The line must start with NAME=VALUE. After that, a name alone means NAME=true.
bool read_logfmt_line(std::string_view line, member_visitor visit);

}  // namespace logchute
