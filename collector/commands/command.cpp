#include "collector/commands/command.h"

#include <CLI/CLI.hpp>

#include "collector/report.h"
#include "shared/util/units.h"

namespace logchute {

command::command(CLI::App& parent, parse_result& parsed, const std::string& name,
                 const std::string& summary, const std::string& example)
    : app_(parent.add_subcommand(name, summary)), parsed_(&parsed) {
  app_->footer("Example:\n  " + example);
}

void command::option(const std::string& names, const std::string& value_name,
                     const std::string& help, std::function<void(const std::string&)> parse) {
  const std::string label = names.substr(names.rfind(',') + 1);
  const auto each = [label, parse = std::move(parse)](const CLI::results_t& values) {
    try {
      for (const std::string& value : values) parse(value);
    } catch (const error& failure) {
      throw usage_error(label + ": " + failure.what());
    }
    return true;
  };
  CLI::Option* added = app_->add_option(names, each, help)->type_name(value_name);
  if (names.starts_with('-')) added->take_all();
}

void command::flag(const std::string& names, bool& value, const std::string& help) {
  app_->add_flag(names, value, help);
}

void command::text(const std::string& names, const std::string& value_name, std::string& value,
                   const std::string& help) {
  option(names, value_name, help, [&value](const std::string& typed) {
    if (typed.empty()) throw error("the value is empty; give one, or leave the option out");
    value = typed;
  });
}

void command::list(const std::string& names, const std::string& value_name,
                   std::vector<std::string>& values, const std::string& help) {
  if (names.starts_with('-')) {
    option(names, value_name, help,
           [&values](const std::string& typed) { values.push_back(typed); });
    return;
  }
  // CLI11 would split a positional argument that looks like "[a,b]", so they are taken as extras.
  positionals_ = &values;
  app_->allow_extras();
  app_->footer("Arguments:\n  " + value_name + "  " + help + "\n\n" + app_->get_footer());
}

void command::count(const std::string& names, std::uint64_t& value, const std::string& help) {
  option(names, "N", help, [&value](const std::string& typed) { value = parse_count(typed); });
}

void command::size(const std::string& names, std::uint64_t& value, const std::string& help) {
  option(names, "SIZE", help, [&value](const std::string& typed) { value = parse_size(typed); });
}

void command::duration(const std::string& names, std::chrono::nanoseconds& value,
                       const std::string& help) {
  option(names, "TIME", help,
         [&value](const std::string& typed) { value = parse_duration(typed); });
}

void command::level_option(const std::string& names, level& value, const std::string& help) {
  option(names, "LEVEL", help, [&value](const std::string& typed) { value = parse_level(typed); });
}

void command::format_option(format& value) {
  option("-o,--output", "FORMAT", "text (the default), message or json",
         [&value](const std::string& typed) { value = parse_format(typed); });
}

void command::on_run(std::function<int()> run) {
  app_->callback([app = app_, parsed = parsed_, positionals = positionals_, run = std::move(run)] {
    std::vector<std::string> words = app->remaining();
    for (const std::string& word : words) {
      if (word.size() > 1 && word.starts_with('-')) throw CLI::ExtrasError({word});
    }
    words.insert(words.end(), parsed->literal.begin(), parsed->literal.end());
    if (positionals != nullptr) {
      *positionals = words;
    } else if (!words.empty()) {
      throw CLI::ExtrasError(words);
    }
    parsed->run = run;
  });
}

int run_command_line(int count, const char* const* arguments,
                     const std::function<void(const make_command&)>& add_commands) {
  CLI::App app("Crash-safe logging offload for spdlog", "logchute");
  app.set_version_flag("--version", "logchute " LOGCHUTE_VERSION);
  app.footer(
      "Example:\n  logchute collect --file app.log &\n  logchute tail\n\n"
      "`logchute COMMAND --help` describes a command.");
  app.require_subcommand(0, 1);
  const auto* const end = arguments + count;
  const auto* const dashes = std::find(arguments + 1, end, std::string_view("--"));
  command::parse_result parsed{.literal = {std::min(dashes + 1, end), end}};
  add_commands([&](const auto& name, const auto& summary, const auto& example) {
    return command(app, parsed, name, summary, example);
  });

  try {
    app.parse(static_cast<int>(dashes - arguments), arguments);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& failure) {
    const auto used = app.get_subcommands();
    throw usage_error(std::string(failure.what()) + "; see `logchute " +
                      (used.empty() ? "" : used.front()->get_name() + ' ') + "--help`");
  }
  if (parsed.run) return parsed.run();
  std::cerr << app.help();
  return exit_usage;
}

}  // namespace logchute
