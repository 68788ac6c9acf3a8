#include "collector/crash/crash_options.h"

#include "collector/base/option_set.h"

namespace logchute {
namespace {

death_records parse_death_records(const std::string& text) {
  using enum death_records;
  return parse_choice<death_records>(
      text, "choice",
      {{"summarise", summarise}, {"summarize", summarise}, {"each", each}, {"off", off}});
}

}  // namespace

void add_crash_options(option_set& target, death_records& deaths, crash_folder_options& folder) {
  target.parsed("--deaths", "CHOICE", deaths, parse_death_records,
                "Log writers' deaths: summarise (a crash loop; the default), each or off");
  target.text("--crash-dir", "DIR", folder.path,
              "Write each crash report to a file in this folder, and keep the last 100");
}

}  // namespace logchute
