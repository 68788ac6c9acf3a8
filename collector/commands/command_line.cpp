// Parses the command line, and runs the command. Only this file includes CLI11, which is slow to
// compile.
#include "collector/commands/command_line.h"

#include <CLI/CLI.hpp>

#include "collector/base/report.h"
#include "collector/commands/command.h"
#include "collector/platform/terminal.h"

namespace logchute {
namespace {

void parse_values(const option_spec& option, const std::vector<std::string>& values) {
  try {
    option.check_repeats(values);
    for (const std::string& value : values) option.parse(value);
  } catch (const error& failure) {
    throw usage_error(option.long_name() + ": " + failure.what());
  }
}

bool takes_the_rest(const option_spec& option) {
  return option.positional() && option.form == option_spec::shape::list;
}

void declare(CLI::App& app, const option_spec& option) {
  if (takes_the_rest(option)) {
    // CLI11 would split a positional argument such as "[a,b]", so take these arguments as extras.
    app.allow_extras();
    app.footer("Arguments:\n  " + option.value_name + "  " + option.help + "\n\n" +
               app.get_footer());
  } else if (option.form == option_spec::shape::flag) {
    const auto given = [&app, &option](std::int64_t) {
      parse_values(option, app.get_option(option.long_name())->results());
    };
    app.add_flag_function(option.names, given, option.help);
  } else {
    const auto each = [&option](const CLI::results_t& values) {
      parse_values(option, values);
      return true;
    };
    CLI::Option* added = app.add_option(option.names, each, option.help);
    added->type_name(option.value_name);
    if (!option.positional()) added->take_all();
  }
}

// `literal` are the arguments after "--".
void parse_rest(const CLI::App& app, const command_spec& used, std::vector<std::string> literal) {
  std::vector<std::string> words = app.remaining();
  for (const std::string& word : words) {
    if (word.size() > 1 && word.starts_with('-')) throw CLI::ExtrasError({word});
  }
  words.insert(words.end(), literal.begin(), literal.end());
  const auto rest = std::ranges::find_if(used.options.specs(), takes_the_rest);
  if (rest == used.options.specs().end() && !words.empty()) throw CLI::ExtrasError(words);
  if (!words.empty()) parse_values(*rest, words);
}

// Newer releases of CLI11 would wrap an example as if it were prose.
void keep_footers_as_written([[maybe_unused]] auto& formatter) {
  if constexpr (requires { formatter.enable_footer_formatting(false); }) {
    formatter.enable_footer_formatting(false);
  }
}

int parse_and_run(const std::vector<std::string>& words) {
  CLI::App app("Crash-safe logging offload for spdlog", "logchute");
  keep_footers_as_written(*app.get_formatter());
  app.set_version_flag("--version", "logchute " LOGCHUTE_VERSION);
  app.footer(
      "Example:\n  logchute collect --file app.log &\n  logchute tail\n\n"
      "`logchute COMMAND --help` describes a command.");
  app.require_subcommand(0, 1);
  const auto end = words.end();
  const auto dashes = std::find(words.begin() + 1, end, "--");

  const std::vector<command_spec> commands = all_commands();
  const command_spec* used = nullptr;
  for (const command_spec& each : commands) {
    CLI::App* declared = app.add_subcommand(each.name, each.summary);
    if (each.summary.empty()) declared->group("");
    declared->footer("Example:\n  " + each.example);
    // Declaring the options of all commands would take as long as a short search does.
    if (std::find(words.begin(), dashes, each.name) == dashes) continue;
    for (const option_spec& option : each.options.specs()) declare(*declared, option);
    declared->callback([&, declared] {
      parse_rest(*declared, each, {dashes == end ? end : dashes + 1, end});
      used = &each;
    });
  }

  std::vector<const char*> arguments;
  for (auto word = words.begin(); word != dashes; ++word) arguments.push_back(word->c_str());
  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& failure) {
    const auto named = app.get_subcommands();
    throw usage_error(std::string(failure.what()) + "; see `logchute " +
                      (named.empty() ? "" : named.front()->get_name() + ' ') + "--help`");
  }
  if (used != nullptr) return used->run();
  std::cerr << app.help();
  return exit_usage;
}

}  // namespace

int run_command_line(const std::vector<std::string>& words) try {
  return parse_and_run(words);
} catch (const platform::output_closed&) {
  return 0;  // as with `| head`, which is no failure
} catch (const usage_error& failure) {
  report(failure.what());
  return exit_usage;
} catch (const std::exception& failure) {
  report(failure.what());
  return exit_failure;
}

}  // namespace logchute
