// Reads the TOML configuration file into settings.
#pragma once

#include <string>

#include "collector/config/section.h"

namespace logchute {

// Keys may use any letter case, and underscores in place of dashes. Throws logchute::error, with
// the line number, if the file is not valid TOML.
section read_toml(const std::string& path);

}  // namespace logchute
