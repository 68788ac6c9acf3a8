#include "collector/client/hints.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/time/clock.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "collector/base/edit_distance.h"
#include "collector/platform/output_file.h"
#include "collector/render/json.h"

namespace logchute {
namespace {

using std::chrono::steady_clock;

// A hint is not worth a long search of a large journal.
constexpr std::chrono::seconds longest_probe{3};

// Visits the last records that match, or as many as are found in time, until visit() returns false.
void visit_last(const record_source& source, criteria wanted, std::uint64_t count,
                function_ref<bool(const record&)> visit) {
  const auto visit_each = [&](std::uint64_t /*queue*/, std::string_view plain) {
    for (const entry each : entries(plain)) {
      if (const record item = decode(each); item.lost == 0 && !visit(item)) throw stop_reading();
    }
  };
  const auto check_time = [deadline = steady_clock::now() + longest_probe] {
    if (steady_clock::now() > deadline) throw stop_reading();
  };
  subscription request{.wanted = std::move(wanted),
                       .last = count,
                       .part = byte_range::parse("0-0"),
                       .follow = false};
  try {
    source.read(request, {visit_each, check_time, [](const std::string&) {}});
  } catch (const error&) {
    return;  // the command itself reports whatever is wrong with its source
  }
}

// The loggers of the records that visit_last() finds.
std::vector<std::string> probe(const record_source& source, criteria wanted, std::uint64_t count) {
  std::vector<std::string> loggers;
  visit_last(source, std::move(wanted), count, [&](const record& item) {
    loggers.emplace_back(item.logger);
    return true;
  });
  return loggers;
}

// The keys of recent records. Empty if there are no records.
std::set<std::string> recent_keys(const record_source& source) {
  constexpr std::size_t most = 10'000;
  std::set<std::string> keys;
  visit_last(source, {}, most, [&](const record& item) {
    if (keys.empty()) keys = {"thread", "pid"};
    if (details_of(item).source_line != 0) keys.insert({"file", "line"});
    each_field(item, [&](const field& each) { keys.emplace(each.name); });
    return keys.size() < most;
  });
  return keys;
}

// "db" gives "[dD][bB]".
std::string glob_in_any_case(const std::string& name) {
  std::string glob;
  for (const unsigned char byte : name) {
    glob += absl::ascii_isalpha(byte)
                ? fmt::format("[{}{}]", absl::ascii_tolower(byte), absl::ascii_toupper(byte))
                : std::string(1, static_cast<char>(byte));
  }
  return glob;
}

}  // namespace

// No hint depends on a count above 100, so decoding stops there.
void tail_hints::count_printed(std::string_view plain_entries) {
  for (entries rest(plain_entries); printed_ < 100 && !rest.empty(); ++rest) {
    if (decode(*rest).lost == 0) ++printed_;
  }
}

void tail_hints::while_following() {
  if (printed_ != 0 || !asked_.follow || steady_clock::now() < next_look_) return;
  pause_ *= 2;
  next_look_ = explain_silence() ? steady_clock::time_point::max() : steady_clock::now() + pause_;
}

void tail_hints::at_end() const {
  const bool explained = next_look_ == steady_clock::time_point::max();
  if (printed_ == 0 && !explained) explain_silence();
  if (printed_ != 0 && !explained && asked_.wanted.topics.size() > 1) explain_topics();
  // A user who searches a log may expect all matches, so say if only the last ones were printed.
  const std::uint64_t limit = asked_.replay_count();
  if (!asked_.last && printed_ == limit &&
      probe(source_, asked_.wanted, limit + 1).size() > limit) {
    report(
        fmt::format("these are only the last {} records that match; for all, add -n all", limit));
  }
}

bool tail_hints::explain_silence() const {
  // Look for other causes unless --since is over an hour ahead. A time such as "+10m" is probably
  // no mistake.
  if (asked_.wanted.since_ns <= absl::ToUnixNanos(absl::Now() + absl::Hours(1))) {
    const auto explained = [&](const std::string& each) {
      return explain_key(source_, condition(each).key());
    };
    return explain_topics() || std::ranges::count_if(asked_.wanted.conditions, explained) != 0;
  }
  report("--since is in the future; for a time before midnight, write it like 'yesterday 23:00'");
  return true;
}

bool tail_hints::explain_topics() const {
  return std::ranges::count_if(asked_.wanted.topics,
                               [&](const std::string& topic) { return explain_topic(topic); }) != 0;
}

bool tail_hints::explain_topic(const std::string& topic) const {
  // More than one record is asked for, since a loss notice passes every filter.
  const auto loggers = [&](std::vector<std::string> globs) {
    return probe(source_, {.topics = std::move(globs)}, 10);
  };
  if (topic.empty() || topic.find_first_of("*?[") != std::string::npos) return false;
  const std::string name = glob_in_any_case(topic);
  const std::vector<std::string> similar =
      loggers({name, name + "[!a-zA-Z0-9]*", "*[!a-zA-Z0-9]" + name});
  const auto file = platform::inspect(topic);
  if ((similar.empty() && !(file && file->regular)) || std::ranges::count(similar, topic) != 0 ||
      !loggers({topic}).empty()) {
    return false;
  }
  if (similar.empty()) {
    report(fmt::format("'{}' is a file, but tail takes the names of loggers; leave it out", topic));
    return true;
  }
  const std::string& found = similar.back();
  const bool is_child = found.size() > topic.size() && absl::StartsWithIgnoreCase(found, topic);
  report(fmt::format("no recent record is from the logger '{}', but some are from '{}'; try '{}'",
                     topic, found, is_child ? found.substr(0, topic.size() + 1) + '*' : found));
  return true;
}

bool explain_key(const record_source& source, const record_key& key) {
  const std::string& name = key.text();
  const std::set<std::string> keys = recent_keys(source);
  // More than one record is asked for, since a loss notice passes every filter.
  if (keys.empty() || keys.contains(name) ||
      !probe(source, {.conditions = {name + "~''"}}, 10).empty()) {
    return false;
  }
  std::vector<std::string> nearest(keys.begin(), keys.end());
  std::ranges::stable_sort(nearest, {}, [&](const std::string& each) {
    const bool part = absl::StrContains(each, name) || absl::EqualsIgnoreCase(each, name);
    return part ? 1 : edit_distance(name, each);
  });
  nearest.resize(std::min<std::size_t>(nearest.size(), 3));
  std::string advice = fmt::format("the nearest keys are {}", fmt::join(nearest, ", "));
  if (name == "level" || name == "process") advice = "use --" + name;
  if (name == "logger") advice = "give the logger's name as a topic";
  if (name == "message") advice = "use --grep to search the text";
  report(fmt::format("no recent record has the key '{}'; {}", name, advice));
  return true;
}

std::string coverage_note(const record_source& source, std::int64_t since_ns) {
  if (!source.journal.empty()) return "";
  const auto status = fetch_status(queue_name(source.queue.name), source.remote, longest_probe);
  if (json_view(status)["journal"].known()) return "";
  std::string oldest = "is empty";
  bool reaches = false;
  visit_last(source, {}, subscription::all, [&](const record& item) {
    const log_header& header = item.header;
    reaches = header.time_ns < since_ns;
    oldest = absl::FormatTime("starts at %Y-%m-%d %H:%M:%S", absl::FromUnixNanos(header.time_ns),
                              absl::FixedTimeZone(header.utc_offset));
    return false;
  });
  if (reaches) return "";
  return status.is_object() ? "this covers only the collector's history, which " + oldest +
                                  "; to keep more, start the collector with --journal DIR"
                            : "this covers only the queue, which " + oldest +
                                  "; to read a journal, add --journal DIR";
}

}  // namespace logchute
