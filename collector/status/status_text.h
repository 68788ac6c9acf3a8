// The status as `logchute stat` prints it.
#pragma once

#include <string>
#include <vector>

#include "collector/status/trend.h"

namespace logchute {

// Describes the named queue in a few words.
using queue_summariser = std::string (*)(const std::string& name);

// Returns the lines to print, with control bytes escaped. Lists that can be long come last. If
// `past` is given, the lines include plots of its values.
std::vector<std::string> to_lines(json_view status, const trend* past = nullptr,
                                  queue_summariser summarise = nullptr);

// Returns text such as "2 writers, 1 MiB of 512 MiB, collected".
std::string to_summary(json_view status);

// The bytes that redraw a terminal of this size with as many of the lines as fit.
std::string to_screen(const std::vector<std::string>& lines, std::size_t rows, std::size_t columns);

}  // namespace logchute
