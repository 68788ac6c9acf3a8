#include "collector/commands/filter_options.h"

#include "collector/base/timestamp.h"

namespace logchute {

void filter_options::add_to(option_set& target, criteria& wanted) {
  target.list("topic", "TOPIC", wanted.topics, "Logger names or globs; all by default");
  target.list("-x,--exclude", "TOPIC", wanted.excluded, "Leave out this topic. May be repeated");
  target.level_option("--level", wanted.least_level, "Only this level and above");
  target.list("--grep", "RE", expressions_,
              "Only messages that match (RE2). If repeated, any may match");
  add_condition_option(target, "--where", wanted.conditions);
  target.list("--process", "NAME|PID", wanted.processes, "Only from this process. May be repeated");
  target.parsed("--since", "TIME", wanted.since_ns, parse_since,
                "Start at 10m, 09:30, 'yesterday 08:00' or a date and time");
  target.parsed("--until", "TIME", wanted.until_ns, parse_until,
                "Stop after this time: 09:30 includes all of that minute");
}

filter filter_options::complete(criteria& wanted, bool grep_covers_fields) const try {
  if (wanted.since_ns && wanted.until_ns && *wanted.since_ns > *wanted.until_ns) {
    throw error("--since is later than --until, so nothing can match; swap or correct them");
  }
  std::optional<std::string> any;
  for (const std::string& each : expressions_) any = any ? pattern::either(*any, each) : each;
  wanted.pattern = any.value_or("");
  wanted.pattern_covers_fields = any && grep_covers_fields;
  return filter(wanted);
} catch (const error& wrong) {
  throw usage_error(wrong.what());
}

}  // namespace logchute
