// `logchute resend`: resends the records that a log server refused and a forwarder saved in a file.
#include "collector/forward/resend.h"

#include <fmt/format.h>

#include "collector/base/report.h"
#include "collector/commands/command.h"
#include "collector/config/configuration.h"
#include "collector/forward/progress_tracker.h"
#include "collector/journal/folder.h"
#include "collector/platform/process.h"
#include "shared/util/units.h"

namespace logchute {
namespace {

struct resend_command {
  configuration_source source;
  std::vector<std::string> names;
  bool interrupted = false;

  // Resends one forwarder's records. Returns false if some of them could still not be sent.
  bool resend(const std::string& journal, const forward_options& to) {
    require_journal(journal);
    const std::string& name = to.name;
    const std::string path =
        progress_tracker::refused_path(progress_tracker::files_of(journal, name));
    const resend_result result = resend_set_aside(to, path, [this](auto time) {
      const auto wait = std::chrono::ceil<std::chrono::milliseconds>(time);
      interrupted = interrupted || platform::next_request(wait).asks_to_stop();
      return !interrupted;
    });
    fmt::print("{}: sent {}\n", name, count_of(result.sent, "record"));
    if (result.sent_without_fields != 0) {
      report(fmt::format("{} took {} only without fields", name,
                         count_of(result.sent_without_fields, "record")));
    }
    if (result.kept != 0) {
      report(fmt::format("{} still set aside in {}: {}", count_of(result.kept, "record"), path,
                         result.reason));
    }
    if (result.other_lines != 0) {
      report(fmt::format("{} with no record to send, such as a count, left in {}",
                         count_of(result.other_lines, "line"), path));
    }
    return result.kept == 0;
  }

  int run() {
    std::vector<std::pair<std::string, forward_options>> all;  // each with its journal
    for (const collector_options& queue : source.load().queues) {
      for (const auto& each : queue.forwarders) all.emplace_back(queue.journal.path, each);
    }
    if (all.empty())
      throw usage_error("give the collector's --config, or its --forward and --journal");
    for (const std::string& name : names) {
      if (std::ranges::any_of(all, [&](const auto& each) { return each.second.name == name; }))
        continue;
      throw usage_error("no forwarder is called " + name + "; `logchute stat` shows the names");
    }
    platform::catch_requests();
    bool all_sent = true;
    for (const auto& [journal, to] : all) {
      if (names.empty() || std::ranges::count(names, to.name) != 0) all_sent &= resend(journal, to);
    }
    return all_sent ? 0 : exit_failure;
  }
};

}  // namespace

command_body declare_resend(option_set& target) {
  const auto self = std::make_shared<resend_command>();
  target.list("forwarder", "NAME...", self->names, "Only these forwarders (default all)");
  self->source.add_options(target);
  return [self] { return self->run(); };
}

}  // namespace logchute
