// Serves the web page of `logchute web`. Its files, in page/, hold no log data and no access token.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace logchute {

// Returns the whole HTTP response for "/" or "/page/NAME", or nothing for any other path.
std::optional<std::string> page_response(std::string_view path);

}  // namespace logchute
