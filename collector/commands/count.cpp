// `logchute count`: counts the records that match, by keys and over time.
#include <absl/time/clock.h>
#include <fmt/format.h>

#include "collector/client/count_table.h"
#include "collector/client/hints.h"
#include "collector/client/progress_line.h"
#include "collector/client/source_list.h"
#include "collector/commands/command.h"
#include "collector/commands/filter_options.h"
#include "collector/platform/terminal.h"
#include "collector/render/terminal_escape.h"
#include "shared/platform/platform.h"

namespace logchute {
namespace {

constexpr std::uint64_t rows_on_a_terminal = 30;
constexpr std::uint64_t most_empty_intervals = 100;  // the most that are shown one after another

struct count_arguments {
  source_list sources;
  subscription request{.last = subscription::all, .follow = false};
  filter_options filters;
  count_request grouping;
  std::optional<std::uint64_t> top;
  format style = format::text;
  bool fields = false;
};

// Adds a row for each interval without records, so that a histogram shows quiet times too.
std::vector<count_row> with_empty_intervals(const std::vector<count_row>& rows,
                                            std::chrono::nanoseconds every) {
  std::vector<count_row> all;
  for (const count_row& row : rows) {
    const std::int64_t previous = all.empty() ? row.start_ns : all.back().start_ns;
    const std::int64_t steps = row.start_ns / every.count() - previous / every.count();
    if (std::cmp_less_equal(steps, most_empty_intervals)) {
      for (std::int64_t i = 1; i < steps; ++i) all.push_back({previous + i * every.count()});
    }
    all.push_back(row);
  }
  return all;
}

void print_counts(const record_counter& counter, const count_arguments& arguments) {
  const count_request& grouping = counter.request();
  const bool terminal = platform::output_is_terminal();
  const bool json = arguments.style == format::json;
  const bool by_time = grouping.every.count() != 0;
  const std::uint64_t most =
      arguments.top.value_or(terminal && !json && !by_time ? rows_on_a_terminal : UINT64_MAX);
  std::vector<count_row> rows = counter.rows(most);
  const bool cut = rows.size() < counter.group_count();

  output out(platform::write_output);
  if (json) {
    // Each flush holds whole lines, so it cannot end inside a character.
    output lines([&](std::string_view text) {
      terminal ? escape_json_for_terminal(text, out) : out.append(text);
    });
    for (const count_row& row : rows) {
      counter.write_json(row, lines);
      lines.flush();
    }
  } else {
    if (by_time && grouping.keys.empty() && !cut && counter.total().forgotten == 0) {
      rows = with_empty_intervals(rows, grouping.every);
    }
    write_count_table(grouping, rows, terminal, out);
  }
  out.flush();
  if (cut) {
    report(fmt::format("these are only the largest {} of {} groups; for all, use --top all", most,
                       counter.group_count()));
  }
}

void report_limits(const record_counter::totals& total) {
  if (total.forgotten != 0) {
    report(
        fmt::format("the result is cut, as there are too many groups to keep in memory: {} of {} "
                    "records are in no row, and a count may be up to {} too low; add a filter, or "
                    "count by fewer keys",
                    total.forgotten, total.records, total.error));
  }
  if (total.lost != 0) {
    report(fmt::format("the counts leave out {} that were lost, and that may have matched",
                       count_of(total.lost, "record")));
  }
}

// Returns the sources that were read to their end. With a single source, a failure is thrown.
std::vector<record_source> count_into(record_counter& counter,
                                      const std::vector<record_source>& sources,
                                      const subscription& asked) {
  progress_line progress(true);
  std::vector<record_source> complete;
  for (const record_source& source : sources) {
    const auto show_progress = [&] { progress.set_matches(counter.total().records); };
    const auto note = [&](const std::string& text) {
      progress.hide();
      report(sources.size() == 1 ? text : source.name() + ": " + text);
    };
    try {
      source.count(asked, counter, {.on_pause = show_progress, .on_note = note});
      complete.push_back(source);
    } catch (const error& failure) {
      if (sources.size() == 1) throw;
      note(failure.what());
    }
  }
  return complete;
}

int count_records(count_arguments& arguments) {
  const std::vector<record_source> sources = arguments.sources.sources();
  if (arguments.style == format::message) throw usage_error("count prints text or json; use one");
  const filter matching = arguments.filters.complete(arguments.request.wanted, arguments.fields);
  arguments.grouping.utc_offset = platform::utc_offset(absl::ToUnixSeconds(absl::Now()));

  record_counter counter(arguments.grouping);
  const std::vector<record_source> complete = count_into(counter, sources, arguments.request);
  print_counts(counter, arguments);

  report_limits(counter.total());
  for (const record_source& each : complete) {
    const std::string note = coverage_note(each, matching.since_ns());
    if (!note.empty()) report(sources.size() == 1 ? note : each.name() + ": " + note);
  }
  if (complete.size() != sources.size()) return exit_failure;
  if (counter.total().records == 0) {
    tail_hints(sources.front(), arguments.request).explain_silence();
  } else {
    for (const record_key& key : counter.absent_keys()) explain_key(sources.front(), key);
  }
  return 0;
}

}  // namespace

command_body declare_count(option_set& target) {
  const auto arguments = std::make_shared<count_arguments>();
  count_request& grouping = arguments->grouping;
  arguments->filters.add_to(target, arguments->request.wanted);
  target.flag("--fields", arguments->fields, "Let --grep match fields too");
  target.repeated(
      "--by", "KEY",
      "logger, level, process, template, thread, pid, file, line or a field. May be repeated",
      std::bind_front(&count_request::add_key, &grouping));
  target.option("--every", "TIME", "Count each interval of this length, such as 1m",
                std::bind_front(&count_request::set_every, &grouping));
  target.parsed("--top", "N|all", arguments->top, parse_count_or_all,
                "Print only the largest groups (30 in a terminal's table)");
  target.format_option(arguments->style, "text (the default) or json");
  arguments->sources.add_to(target);
  return [arguments] { return count_records(*arguments); };
}

}  // namespace logchute
