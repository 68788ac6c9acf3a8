// `logchute stat`: shows the status of a queue and its collector, once or every second.
#include <absl/strings/str_join.h>

#include <boost/json/serialize.hpp>

#include "collector/base/report.h"
#include "collector/client/connection.h"
#include "collector/commands/command.h"
#include "collector/platform/process.h"
#include "collector/platform/terminal.h"
#include "collector/render/terminal_escape.h"
#include "collector/status/status_text.h"

namespace logchute {
namespace {

namespace json = boost::json;

json::value ask_collector(const queue_name& name) {
  return fetch_status(name, {}, std::chrono::seconds(2));
}

// One line about another queue. Its collector is not asked, so a hung collector causes no delay.
std::string summarize_queue(const std::string& name) try {
  const mapped_queue queue(queue_name(name), {.mode = open_mode::open},
                           mapped_queue::role::observer);
  return to_summary(json_view(make_status(queue, nullptr)));
} catch (const error& failure) {
  return failure.what();
}

struct stat_command {
  queue_choice choice;
  bool as_json = false;
  bool watch = false;
  bool check = false;

  [[nodiscard]] json::value look() const {
    const queue_name name(choice.name);
    json::value status;
    try {
      const auto queue = choice.observe();
      status = make_status(*queue, queue->has_reader() ? ask_collector(name) : nullptr);
      if (!watch) queue_choice::mention_if_unused(*queue);
    } catch (const error&) {
      status = ask_collector(name);  // a member of --tail-group can ask, but cannot open the queue
      if (!json_view(status)["queue"].known()) throw;
    }
    json::array& others = status.as_object()["other_queues"].emplace_array();
    for (const std::string& other : list_queues()) {
      if (other != name.name) others.emplace_back(as_utf8(other));
    }
    return status;
  }

  void print(const std::vector<std::string>& lines) const {
    if (watch && platform::output_is_terminal()) {
      const auto [rows, columns] = platform::size_of_terminal();
      return platform::write_output(to_screen(lines, rows, columns));
    }
    platform::write_output(absl::StrJoin(lines, "\n") + (watch ? "\n\n" : "\n"));
  }

  // Prints the status once. Returns false if --check is given and there is a problem.
  bool show(trend& past) const {
    const json::value status = look();
    past.add(json_view(status), std::chrono::steady_clock::now());
    if (as_json) {
      output out(platform::write_output);
      escape_json_for_terminal(json::serialize(status) + '\n', out);
      out.flush();
    } else {
      print(to_lines(json_view(status), watch ? &past : nullptr, summarize_queue));
    }
    return !check || json_view(status)["problems"].items().empty();
  }

  // Returns false if the command has been asked to stop meanwhile.
  static bool wait_a_second() {
    using std::chrono::steady_clock;
    const auto end = steady_clock::now() + std::chrono::seconds(1);
    for (auto now = steady_clock::now(); now < end; now = steady_clock::now()) {
      if (platform::next_request(end - now).what != platform::request_kind::other) return false;
    }
    return true;
  }

  [[nodiscard]] int run() const try {
    if (watch) platform::catch_requests();
    trend past;
    bool healthy = show(past);
    while (healthy && watch && wait_a_second()) {
      try {
        healthy = show(past);
        // Keep watching after the queue is removed, since it may be created again.
      } catch (const no_such_queue& removed) {
        if (check) throw;
        if (as_json) {
          report(removed.what());
        } else {
          print({printable(removed.what())});
        }
      }
    }
    return healthy ? 0 : exit_failure;
  } catch (const platform::output_closed&) {
    return check ? exit_failure : 0;  // a check that was cut short has not passed
  }
};

}  // namespace

command_body declare_stat(option_set& target) {
  const auto self = std::make_shared<stat_command>();
  self->choice.add_to(target);
  target.flag("--json", self->as_json, "Print one JSON object");
  target.flag("--watch", self->watch, "Show it every second, with load and rate over time");
  target.flag("--check", self->check, "Exit with 1 if there is a problem");
  return [self] { return self->run(); };
}

}  // namespace logchute
