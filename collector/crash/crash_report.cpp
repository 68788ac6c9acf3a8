#include "collector/crash/crash_report.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <map>

#include "collector/crash/flight_recorder.h"
#include "collector/render/json.h"
#include "collector/render/renderer.h"
#include "collector/render/terminal_escape.h"
#include "shared/queue/scanner.h"
#include "shared/queue/writer_end.h"
#include "shared/util/printable.h"
#include "shared/util/units.h"

namespace logchute {
namespace {

// Prints `text` indented. Each newline is replaced by `new_line`, which indents the next line.
void print_indented(std::string_view text, std::string_view new_line, output& out) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  out.append("  ");
  escape_for_terminal(
      absl::StrReplaceAll({text.data(), text.size()}, {{"\n", std::string(new_line)}}), out);
  out.append("\n");
}

}  // namespace

std::optional<crash_report> crash_report::from(const entry& any) {
  const record item = decode(any);
  if (item.logger != own_logger) return {};
  crash_report report{item, details_of(item)};
  if (!report.details.death) return {};
  for (const entry each : entries(report.details.last_records)) {
    record earlier = decode(each);
    earlier.seq = 0;  // the flight recorder does not keep sequence numbers
    if (details_of(earlier).from_crash_handler) {
      report.crash_text = earlier.message;
    } else {
      report.last_records.push_back(earlier);
    }
  }
  return report;
}

std::string crash_report::cause() const {
  return is_death() ? cause_of(*details.death) : "not closed";
}

std::string crash_report::time() const {
  return time_text::rfc3339(item.header.time_ns, item.header.utc_offset);
}

void crash_report::print(output& out) const {
  out.append(fmt::format("{}\nnoticed at {}\n\n", printable(item.message), time()));
  if (!crash_text.empty()) {
    out.append("From its crash handler:\n");
    print_indented(crash_text, "\n  ", out);
    out.append("\n");
  }
  if (last_records.empty()) return out.append("None of its records were kept for this report.\n");
  out.append(fmt::format("Its last {}:\n", count_of(last_records.size(), "record")));
  renderer prefixes(format::text);
  for (const record& each : last_records) {
    std::string prefix(renderer::prefix_limit(each), '\0');
    prefix.resize(prefixes.put_prefix(prefix.data(), each) - prefix.data());
    print_indented(fmt::format("[thread {}] {}{}", each.header.thread, prefix, each.message),
                   "\n      ", out);
  }
}

void crash_report::print_json(output& out) const {
  renderer json(format::json);
  out.append("{");
  json.render_json_members(item, out);
  if (!crash_text.empty()) {
    out.append(R"(,"stack":)");
    append_json_string(crash_text, out);
  }
  out.append(R"(,"records":[)");
  for (const record& each : last_records) {
    out.append(&each == last_records.data() ? "{" : ",{");
    json.render_json_members(each, out);
    out.append("}");
  }
  out.append("]}\n");
}

std::string log_entry_with(std::string_view body) {
  byte_buffer bytes;
  put(append_entry(bytes, {0, static_cast<std::uint32_t>(body.size()), entry_kind::log, 0, 0}),
      body);
  return std::string(bytes.view());
}

std::string unreported_ends(const mapped_queue& queue) {
  // A process is in the queue's table of writers once for each copy of the sink's library in it.
  struct process {
    writer_end end;
    std::vector<layout::owner_id> ids;
  };
  std::map<std::pair<std::uint32_t, std::string>, process> ended;
  for (const layout::writer_slot& slot : queue.writers()) {
    const std::optional<writer_end> end = writer_end::from(slot);
    if (!end || end->writer == 0 || queue.alive(end->writer)) continue;
    process& found = ended[{end->pid, std::string(slot.name, sizeof slot.name)}];
    if (found.end.code == 0) found.end = *end;
    found.ids.push_back(end->writer);
  }
  if (ended.empty()) return "";

  const auto pin = queue.lock(layout::lock_byte::observers, 1, platform::byte_lock::kind::shared);
  flight_recorder recorder(queue);
  scanner waiting(queue, false);
  for (waiting.start_round(); !waiting.round_over();) {
    const batch next = waiting.take();
    recorder.note(next, waiting.passed());
  }
  // Report the processes in the order in which they opened the queue.
  std::map<layout::owner_id, const process*> in_order;
  for (const auto& [key, each] : ended) in_order[each.end.writer] = &each;
  std::string records;
  for (const auto& [id, each] : in_order) {
    records += log_entry_with(each->end.body(
        recorder.last_records(each->ids, each->end.pid, writer_end::largest_last_records)));
  }
  return records;
}

}  // namespace logchute
