#include "collector/status/status_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "collector/status/format_reasons.h"
#include "shared/util/units.h"
#include "shared/util/utf8.h"

namespace logchute {
namespace {

std::string whole_bytes(double bytes) { return format_size(std::llround(bytes)); }
std::string whole_number(double number) { return std::to_string(std::llround(number)); }

std::string load_of(json_view status) {
  return format_size(status["used_bytes"].count()) + " of " +
         format_size(status["limit_bytes"].count());
}

class status_rows {
 public:
  status_rows(json_view status, const trend* past, queue_summariser summarise) : status_(status) {
    row("queue", "{} ({})", status["queue"].text(), status["path"].text());
    row("collector", "{}",
        status["collector"].is_true() ? fmt::format("process {}", status["collector_pid"].count())
                                      : "none");
    for (const json_view problem : status["problems"].items()) row("problem", "{}", problem.text());
    row("used", "{}", load_of(status));
    if (past != nullptr) {
      plot("load", past->used_bytes, whole_bytes);
      plot("records/s", past->records_a_second, whole_number);
      plot("bytes/s", past->bytes_a_second, whole_bytes);
    }
    row("delivered", "{}", count_of(status["delivered"].count(), "record"));
    losses();
    row("largest", "{}", format_size(status["largest_record_bytes"].count()));
    outputs();
    writers();
    deaths();
    subscribers();
    if (summarise != nullptr) other_queues(summarise);
  }

  std::vector<std::string> lines;

 private:
  template <class... Values>
  void row(std::string_view label, fmt::format_string<Values...> form, Values&&... values) {
    lines.push_back(fmt::format("{:<12} {}", label,
                                printable(fmt::format(form, std::forward<Values>(values)...))));
  }

  void plot(std::string_view label, const trend::series& values, std::string (*show)(double)) {
    if (values.empty())
      return row(label, "{}",
                 status_["read_records"].known() ? "measuring" : "not known without the collector");
    row(label, "{}  {} (peak {})", sparkline(values), show(values.back()),
        show(std::ranges::max(values)));
  }

  void losses() {
    row("lost", "{} ({} refused, {} damaged)", status_["lost"].count(), status_["refused"].count(),
        status_["damaged"].count());
    for (const loss& each : losses_in(status_)) {
      if (each.records == 0 || each.output.empty()) continue;
      row("", "{} {} by {}", each.records, each.cause, each.output);
    }
  }

  void outputs() {
    for (const json_view file : status_["files"].items()) row("file", "{}", file["path"].text());
    if (const json_view journal = status_["journal"]; journal.known()) {
      row("journal", "{}, {} of {}", journal["path"].text(), format_size(journal["bytes"].count()),
          format_size(journal["limit_bytes"].count()));
    }
    for (const json_view each : status_["forwarders"].items()) {
      row("forwarder", "{} ({})", each["name"].text(), each["kind"].text());
      row("", "{} sent, {} set aside, {} waiting, {:.1f} s behind", each["sent"].count(),
          each["set_aside"].count(), each["lag_records"].count(), each["lag_seconds"].number());
      if (const std::uint64_t count = each["sent_without_fields"].count(); count != 0) {
        row("", "{} of those sent went without their fields", count);
      }
      if (each["last_error"].known()) row("", "last error: {}", each["last_error"].text());
    }
  }

  void writers() {
    row("writers", "{}", status_["writers"].count());
    for (const json_view each : status_["writer_processes"].items()) {
      row("", "{}, process {}", each["name"].text(), each["pid"].count());
      if (each["formatted_calls"].count() != 0) formatted_calls(each);
    }
  }

  void deaths() {
    const json_view last = status_["last_death"];
    if (!last.known()) return;
    row("deaths", "{}; the last was {}, process {}: {} at {}", status_["deaths"].count(),
        last["process"].text(), last["pid"].count(), last["cause"].text(), last["time"].text());
  }

  void formatted_calls(json_view writer) {
    const double formatted = writer["formatted_calls"].number();
    const double percent = 100 * formatted / (formatted + writer["deferred_calls"].number());
    row("", "  {}% of its calls are formatted in the application",
        percent < 1 ? "under 1" : whole_number(percent));
    for (const format_reason_text& reason : format_reason_texts) {
      if (reason.name != writer["format_reason"].text()) continue;
      row("", "  cause: {}", reason.cause);
      row("", "  cure: {}", reason.cure);
    }
  }

  void subscribers() {
    const std::vector<json_view> all = status_["subscribers"].items();
    row("subscribers", "{}", all.size());
    for (const json_view each : all) {
      const auto waiting = [&](const char* sub_queue) {
        return format_size(each["backlog_bytes"][sub_queue].count());
      };
      row("", "{}: {} sent, {} missed; backlog {} high, {} normal, {} low", each["peer"].text(),
          each["sent"].count(), each["missed"].count(), waiting("high"), waiting("normal"),
          waiting("low"));
    }
  }

  void other_queues(queue_summariser summarise) {
    std::string_view label = "other queues";
    for (const json_view name : status_["other_queues"].items()) {
      row(std::exchange(label, ""), "{}: {}", name.text(), summarise(name.text()));
    }
  }

  json_view status_;
};

}  // namespace

std::vector<std::string> to_lines(json_view status, const trend* past, queue_summariser summarise) {
  return status_rows(status, past, summarise).lines;
}

std::string to_summary(json_view status) {
  return fmt::format("{}, {}, {}", count_of(status["writers"].count(), "writer"), load_of(status),
                     status["collector"].is_true() ? "collected" : "not collected");
}

// Each line is written over the old one and nothing is cleared first, so the screen cannot flicker.
std::string to_screen(const std::vector<std::string>& lines, std::size_t rows,
                      std::size_t columns) {
  constexpr std::string_view home = "\x1b[H";
  constexpr std::string_view clear_line = "\x1b[K";
  constexpr std::string_view clear_below = "\x1b[J";

  std::string screen(home);
  std::size_t left = lines.size();
  for (const std::string& line : lines) {
    const auto width = characters_in(line);
    const std::size_t height = width / columns + 1;
    if (height >= rows) break;  // the last row is for the cursor
    rows -= height;
    --left;
    // If the line ends in the last column, clear_line would erase its last character.
    screen += fmt::format("{}{}{}\n", line, width % columns == 0 ? " " : "", clear_line);
  }
  if (left != 0) screen += fmt::format("({} more; `logchute stat` prints all)", left);
  return screen.append(clear_below);
}

}  // namespace logchute
