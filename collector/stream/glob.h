#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace logchute {

// A shell's pattern, with *, ?, [a-z] and [!a-z]. A pattern always matches its own text too.
bool matches_glob(std::string_view pattern, std::string_view name);

bool matches_any(const std::vector<std::string>& patterns, std::string_view name);

}  // namespace logchute
