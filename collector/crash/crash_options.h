// The options that say what a collector does when a process that logs to its queue dies.
#pragma once

#include <cstdint>
#include <string>

namespace logchute {

class option_set;

enum class death_records : std::uint8_t { summarise, each, off };

// The folder that gets a file for each crash report.
struct crash_folder_options {
  std::string path;  // empty for no folder

  bool operator==(const crash_folder_options&) const = default;
};

void add_crash_options(option_set& target, death_records& deaths, crash_folder_options& folder);

}  // namespace logchute
