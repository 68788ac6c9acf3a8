// `logchute crashes`: lists the logging processes that ended abnormally, or prints one's report.
#include <fmt/format.h>

#include <map>

#include "collector/client/record_source.h"
#include "collector/commands/command.h"
#include "collector/crash/crash_report.h"
#include "collector/crash/flight_recorder.h"
#include "collector/platform/terminal.h"
#include "collector/render/renderer.h"
#include "collector/render/terminal_escape.h"
#include "shared/queue/writer_end.h"
#include "shared/util/printable.h"

namespace logchute {
namespace {

class crashes_command {
 public:
  record_source source;
  std::optional<std::uint64_t> pid;
  format style = format::text;

  int run() {
    source.check();
    if (style == format::message) throw usage_error("--output: use text or json");
    gather();
    if (found_.empty()) return say_none();
    std::string text = printed_by([&](output& out) { pid ? print_report(out) : print_list(out); });
    if (style == format::json && platform::output_is_terminal()) {
      text = printed_by([&](output& out) { escape_json_for_terminal(text, out); });
    }
    platform::write_output(text);
    return 0;
  }

 private:
  // Only a report that will be printed keeps its last records, so a long list takes little memory.
  void add(std::string_view plain_entries) {
    for (const entry each : entries(plain_entries)) {
      const std::optional<crash_report> report = crash_report::from(each);
      saw_summary_ = saw_summary_ || (report && report->details.death->count > 1);
      if (!report || (pid && report->item.header.pid != *pid)) continue;
      std::string& kept = found_[{report->item.header.time_ns, report->details.death->writer}];
      if (kept.empty()) kept = pid ? std::string(each.bytes()) : list_row(*report);
      if (pid && found_.size() > 1) found_.erase(found_.begin());
    }
  }

  void gather() {
    subscription request{.last = subscription::all, .follow = false, .ordered = true};
    request.wanted.topics = {std::string(own_logger)};
    read(request, [&](std::string_view plain) { add(plain); });
    if (!source.journal.empty()) return;
    try {
      add(connection(queue_name(source.queue.name), source.remote, {.path = "/crashes"},
                     std::chrono::seconds(30))
              .read_body());
    } catch (const unreachable&) {
      if (source.remote.where) throw;
      add(unreported_ends(*source.queue.observe()));
    }
  }

  // The source's notes for the user are about following new records, so they are not printed.
  void read(subscription& request, const std::function<void(std::string_view)>& take) const {
    source.read(request, {.on_records = [&](std::uint64_t, std::string_view plain) { take(plain); },
                          .on_note = [](const std::string&) {}});
  }

  [[nodiscard]] int say_none() const {
    const std::string where = source.journal.empty()
                                  ? "; an earlier collector's are in its --journal or --crash-dir"
                                  : " in the journal";
    if (pid && saw_summary_) {
      throw error(
          fmt::format("there is no report of process {}; if it died in a crash loop, only the last "
                      "of each summary has one, unless the collector has `--deaths each`",
                      *pid));
    }
    if (pid) throw error(fmt::format("no crash of process {} is known{}", *pid, where));
    report("no crash is known" + where);
    return 0;
  }

  [[nodiscard]] std::string list_row(const crash_report& report) const {
    if (style == format::json) {
      return printed_by([&](output& out) { renderer(style).render(report.item, out); });
    }
    const std::uint32_t count = report.details.death->count;
    return fmt::format("{} {}  {:>7}  {:<16}  {}{}\n", report.time().substr(0, 10),
                       report.time().substr(11, 8), report.item.header.pid,
                       printable(report.item.process), report.cause(),
                       count > 1 ? fmt::format(", the last of {}", count) : "");
  }

  void print_list(output& out) const {
    if (style == format::text) {
      out.append(fmt::format("{:<19}  {:>7}  {:<16}  END\n", "TIME", "PID", "PROCESS"));
    }
    for (const auto& [when, row] : found_) out.append(row);
  }

  void print_report(output& out) const {
    crash_report report = crash_report::from(*entries(found_.begin()->second)).value();
    // An earlier collector may have taken the process's records, and then have been killed.
    std::string earlier;
    if (report.last_records.empty()) {
      subscription request{.last = flight_recorder::most_records, .follow = false, .ordered = true};
      request.wanted.processes = {std::to_string(*pid)};
      request.wanted.until_ns = report.item.header.time_ns - 1;
      read(request, [&](std::string_view plain) { earlier += plain; });
    }
    for (const entry each : entries(earlier)) {
      const record item = decode(each);
      const record_details details = details_of(item);
      if (details.death) {  // the records so far are from an earlier process with this pid
        report.last_records.clear();
        report.crash_text = {};
      } else if (details.from_crash_handler) {
        report.crash_text = item.message;
      } else if (item.lost == 0 && item.process.starts_with(report.item.process)) {
        report.last_records.push_back(item);
      }
    }
    style == format::json ? report.print_json(out) : report.print(out);
  }

  // The crashes found. The key is the time and the writer's id, since a collector may send one
  // crash twice. The value is a row of the list or, if a pid was given, the encoded record.
  std::map<std::pair<std::int64_t, layout::owner_id>, std::string> found_;
  bool saw_summary_ = false;
};

}  // namespace

command_body declare_crashes(option_set& target) {
  const auto self = std::make_shared<crashes_command>();
  target.parsed("pid", "PID", self->pid, parse_count, "Print the report of this process");
  target.format_option(self->style);
  self->source.add_to(target);
  return [self] { return self->run(); };
}

}  // namespace logchute
