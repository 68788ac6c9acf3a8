// `write_manual TEMPLATE PAGE` makes the manual page, with the commands' own words for @COMMANDS@.
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "collector/commands/command.h"

namespace logchute {
namespace {

// The zero-width character keeps a leading dot from being a request.
std::string roff(const std::string& text) {
  return "\\&" +
         absl::StrReplaceAll(
             text, {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}, {"\n", "\n\\&"}});
}

std::string item_for(const option_spec& option) {
  const std::string names =
      option.positional() ? "" : absl::StrReplaceAll(option.names, {{",", ", "}}) + ' ';
  return fmt::format(".TP\n\\fB{}\\fI{}\\fR\n{}\n", roff(names), roff(option.value_name),
                     roff(option.help));
}

std::string describe_commands() {
  const std::vector<command_spec> commands = all_commands();
  const auto& of_collect = commands.front().options.specs();
  const auto collect_has = [&](const option_spec& option) {
    return std::ranges::any_of(of_collect, [&](const option_spec& other) {
      return other.names == option.names && other.help == option.help;
    });
  };

  std::string text;
  for (const command_spec& each : commands) {
    if (each.summary.empty()) continue;
    text += fmt::format(".SS {}\n{}.\n", each.name, roff(each.summary));
    const auto& options = each.options.specs();
    const bool like_collect =
        &options != &of_collect &&
        std::ranges::count_if(options, collect_has) > std::ssize(of_collect) / 2;
    if (like_collect) text += "It takes the options of \\fBcollect\\fR.\n";
    for (const option_spec& option : options) {
      if (!like_collect || !collect_has(option)) text += item_for(option);
    }
    text += fmt::format(".PP\n.EX\n{}\n.EE\n", roff(each.example));
  }
  return text;
}

}  // namespace
}  // namespace logchute

int main(int count, char** arguments) {
  if (count != 3) return 2;
  std::ostringstream frame;
  frame << std::ifstream(arguments[1]).rdbuf();
  std::ofstream page(arguments[2]);
  page << absl::StrReplaceAll(frame.str(), {{"@COMMANDS@\n", logchute::describe_commands()}});
  return frame && page.flush() ? 0 : 1;
}
