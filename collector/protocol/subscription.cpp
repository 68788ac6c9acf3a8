#include "collector/protocol/subscription.h"

#include <absl/time/time.h>
#include <fmt/format.h>

#include <set>

#include "collector/base/timestamp.h"
#include "collector/base/values.h"

namespace logchute {
namespace {

// Whether the value is `yes` rather than `no`.
bool choose(const std::string& key, const std::string& value, std::string_view no = "0",
            std::string_view yes = "1") {
  if (value != yes && value != no) {
    throw error(fmt::format("{} cannot be \"{}\"; give {} or {}", key, value, no, yes));
  }
  return value == yes;
}

// Writes all nine decimals. A shorter time would mean a range, such as a whole second.
std::string exact_time(std::int64_t ns) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E9S%Ez", absl::FromUnixNanos(ns), absl::UTCTimeZone());
}

}  // namespace

subscription subscription::from_query(const http::pairs& query) {
  subscription asked;
  std::set<std::string> seen;
  for (const auto& [key, value] : query) {
    if (seen.insert(key).second || key == "topic" || key == "exclude" || key == "process" ||
        key == "where") {
      asked.set(key, value);
    } else if (key == "grep") {
      asked.set(key, pattern::either(asked.wanted.pattern, value));
    } else {
      throw error(fmt::format("{} is given more than once; give it one value", key));
    }
  }
  return asked;
}

void subscription::set(const std::string& key, const std::string& value) {
  if (key == "topic") {
    wanted.topics.push_back(value);
  } else if (key == "exclude") {
    wanted.excluded.push_back(value);
  } else if (key == "process") {
    wanted.processes.push_back(value);
  } else if (key == "level") {
    wanted.least_level = parse_level(value);
  } else if (key == "grep") {
    wanted.pattern = value;
  } else if (key == "where") {
    static_cast<void>(condition(value));
    wanted.conditions.push_back(value);
  } else if (key == "fields") {
    wanted.pattern_covers_fields = choose(key, value);
  } else if (key == "since") {
    wanted.since_ns = parse_timestamp(value).first_ns;
  } else if (key == "until") {
    wanted.until_ns = parse_timestamp(value).last_ns;
  } else if (key == "n") {
    last = value == "all" ? all : parse_count(value);
  } else if (key == "cursor") {
    after = cursor::parse(value);
  } else if (key == "bytes") {
    part = byte_range::parse(value);
  } else if (key == "follow") {
    follow = choose(key, value);
  } else if (key == "ordered") {
    ordered = choose(key, value);
  } else if (key == "cursors") {
    cursors = choose(key, value);
  } else if (key == "details") {
    details = choose(key, value);
  } else if (key == "format") {
    frames = choose(key, value, "json", "frames");
  } else {
    throw error(fmt::format(
        "\"{}\" is not a parameter; there are topic, exclude, process, level, grep, where, fields, "
        "since, until, n, cursor, bytes, follow, ordered, cursors, details and format",
        key));
  }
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
