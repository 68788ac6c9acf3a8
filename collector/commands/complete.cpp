// `logchute complete`: lists completions for the shell scripts in packaging/completion, so that
// those scripts need no list of commands or options.
#include <fmt/format.h>

#include <algorithm>

#include "collector/commands/command.h"

namespace logchute {
namespace {

using words = std::vector<std::string>;

words values_for(const option_spec& option) {
  if (option.long_name() == "--queue") return list_queues();
  if (option.long_name() == "--by") {
    return {"logger", "level", "process", "template", "thread", "pid", "file", "line"};
  }
  if (option.value_name == "FORMAT") return {"text", "message", "json"};
  if (option.value_name == "LEVEL")
    return {"trace", "debug", "info", "warning", "error", "critical"};
  return {};
}

// `typed` ends with the word that is being completed. Each candidate is a line: the word, a tab
// and what it means. If there is no candidate, the shell offers file names.
void print_candidates(const words& typed) {
  const std::string& start = typed.back();
  const auto offer = [&](const std::string& word, const std::string& meaning) {
    if (word.starts_with(start)) fmt::print("{}\t{}\n", printable(word), meaning);
  };
  const std::vector<command_spec> commands = all_commands();
  if (typed.size() == 1) {
    for (const command_spec& each : commands) {
      if (!each.summary.empty()) offer(each.name, each.summary);
    }
    return;
  }
  const auto used = std::ranges::find(commands, typed.front(), &command_spec::name);
  if (used == commands.end() || std::count(typed.begin(), typed.end() - 1, "--") != 0) return;

  const std::string& before = typed[typed.size() - 2];
  for (const option_spec& option : used->options.specs()) {
    if (option.positional() || option.form == option_spec::shape::flag) continue;
    if (before != option.long_name() && !option.names.starts_with(before + ',')) continue;
    for (const std::string& value : values_for(option)) offer(value, "");
    return;
  }
  if (!start.starts_with('-')) return;
  for (const option_spec& option : used->options.specs()) {
    if (!option.positional()) offer(option.long_name(), option.help);
  }
  offer("--help", "Describe this command");
}

}  // namespace

command_body declare_complete(option_set& target) {
  const auto typed = std::make_shared<words>();
  target.list("words", "WORD...", *typed, "The command line so far");
  return [typed] {
    print_candidates(typed->empty() ? words{""} : *typed);
    return 0;
  };
}

}  // namespace logchute
