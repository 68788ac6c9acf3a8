// `logchute check`: validates a configuration file, and prints where records would go.
#include <fmt/format.h>

#include "collector/commands/command.h"
#include "collector/config/configuration.h"

namespace logchute {
namespace {

int check(const configuration_source& source) {
  if (source.file().empty()) throw usage_error("name a file, as in `logchute check logchute.toml`");
  for (const collector_options& each : source.load().queues) {
    const auto row = [](std::string_view what, const std::string& where) {
      fmt::print("  {:<8} {}\n", what, printable(where));
    };
    fmt::print("{}\n", each.name.label());
    for (const file_options& file : each.files) row("file", file.path);
    if (!each.journal.path.empty()) row("journal", each.journal.path);
    if (!each.crash_folder.path.empty()) row("crashes", each.crash_folder.path);
    for (const forward_options& to : each.forwarders) {
      row("forward",
          to.backend.text() + " as " + to.name + (to.proxy ? " through " + to.proxy->label() : ""));
    }
    if (!each.streams.listen.empty()) row("listen", each.streams.listen);
  }
  return 0;
}

}  // namespace

command_body declare_check(option_set& target) {
  const auto source = std::make_shared<configuration_source>();
  target.option("configuration", "FILE", "The TOML file",
                [source](const std::string& typed) { source->use_file(typed); });
  source->add_options(target);
  return [source] { return check(*source); };
}

}  // namespace logchute
