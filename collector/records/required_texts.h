// Finds the fixed texts that every match of a regular expression has, so that a search can look for
// those first.
#pragma once

#include <string>
#include <vector>

namespace logchute {

// A match contains at least one text of each list, ignoring the case of ASCII letters. The texts
// are in lower case, and the list that is likely to be rarest comes first. There may be no list.
using required_texts = std::vector<std::vector<std::string>>;

required_texts required_texts_of(const std::string& expression);

}  // namespace logchute
