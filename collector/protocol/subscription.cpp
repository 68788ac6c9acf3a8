#include "collector/protocol/subscription.h"

#include <absl/time/time.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "collector/base/timestamp.h"
#include "collector/base/values.h"

namespace logchute {
namespace {

// A parameter whose value must be `no` or `yes`. It sets `target` to true for `yes`.
url_parameter choice(std::string_view name, bool& target, const char* no = "0",
                     const char* yes = "1") {
  return url_parameter::of(name, target, [=](const std::string& value) {
    if (value == yes || value == no) return value == yes;
    throw error(fmt::format("{} cannot be \"{}\"; give {} or {}", name, value, no, yes));
  });
}

std::vector<url_parameter> filter_parameters(criteria& wanted) {
  using text = const std::string&;
  const auto add_pattern = [&wanted, first = true](text value) mutable {
    wanted.pattern = std::exchange(first, false) ? value : pattern::either(wanted.pattern, value);
  };
  return {
      {"topic", [&](text value) { wanted.topics.push_back(value); }, true},
      {"exclude", [&](text value) { wanted.excluded.push_back(value); }, true},
      {"process", [&](text value) { wanted.processes.push_back(value); }, true},
      url_parameter::of("level", wanted.least_level, parse_level),
      {"grep", add_pattern, true},
      {"where", [&](text value) { wanted.conditions.push_back(checked_condition(value)); }, true},
      choice("fields", wanted.pattern_covers_fields),
      url_parameter::of("since", wanted.since_ns, parse_since),
      url_parameter::of("until", wanted.until_ns, parse_until)};
}

// Writes all nine decimals. A shorter time would mean a range, such as a whole second.
std::string exact_time(std::int64_t ns) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E9S%Ez", absl::FromUnixNanos(ns), absl::UTCTimeZone());
}

}  // namespace

criteria parse_parameters(const http::pairs& query, const std::vector<url_parameter>& own) {
  criteria wanted;
  std::vector<url_parameter> all = filter_parameters(wanted);
  all.insert(all.end(), own.begin(), own.end());
  std::set<std::string> seen;
  for (const auto& [key, value] : query) {
    const auto found = std::ranges::find(all, key, &url_parameter::name);
    if (found == all.end()) {
      std::vector<std::string_view> names(all.size());
      std::ranges::transform(all, names.begin(), &url_parameter::name);
      throw error(
          fmt::format("\"{}\" is not a parameter; there are {}", key, fmt::join(names, ", ")));
    }
    if (!seen.insert(key).second && !found->repeats) {
      throw error(fmt::format("{} is given more than once; give it one value", key));
    }
    found->set(value);
  }
  return wanted;
}

subscription subscription::from_query(const http::pairs& query) {
  subscription asked;
  asked.wanted =
      parse_parameters(query, {url_parameter::of("n", asked.last, parse_count_or_all),
                               url_parameter::of("cursor", asked.after, cursor::parse),
                               url_parameter::of("bytes", asked.part, byte_range::parse),
                               choice("follow", asked.follow), choice("ordered", asked.ordered),
                               choice("cursors", asked.cursors), choice("details", asked.details),
                               choice("format", asked.frames, "json", "frames")});
  return asked;
}

http::pairs subscription::to_query() const {
  http::pairs result;
  for (const std::string& each : wanted.topics) result.emplace_back("topic", each);
  for (const std::string& each : wanted.excluded) result.emplace_back("exclude", each);
  for (const std::string& each : wanted.processes) result.emplace_back("process", each);
  if (wanted.least_level != level::trace) result.emplace_back("level", name_of(wanted.least_level));
  if (!wanted.pattern.empty()) result.emplace_back("grep", wanted.pattern);
  for (const std::string& each : wanted.conditions) result.emplace_back("where", each);
  if (wanted.pattern_covers_fields) result.emplace_back("fields", "1");
  if (wanted.since_ns) result.emplace_back("since", exact_time(*wanted.since_ns));
  if (wanted.until_ns) result.emplace_back("until", exact_time(*wanted.until_ns));
  if (last) result.emplace_back("n", *last == all ? "all" : std::to_string(*last));
  if (!after.empty()) result.emplace_back("cursor", after.text());
  if (part) result.emplace_back("bytes", part->text());
  if (!follow) result.emplace_back("follow", "0");
  if (ordered) result.emplace_back("ordered", "1");
  if (cursors) result.emplace_back("cursors", "1");
  if (details) result.emplace_back("details", "1");
  if (frames) result.emplace_back("format", "frames");
  return result;
}

}  // namespace logchute
