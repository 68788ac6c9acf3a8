// `logchute level`: sets, lists and removes overrides of running applications' log levels.
#include <absl/strings/match.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <thread>

#include "collector/base/report.h"
#include "collector/commands/command.h"
#include "shared/levels/level_table.h"
#include "shared/util/units.h"

namespace logchute {
namespace {

// A new override hides earlier overrides of the same topic (a logger's name or a glob). An earlier
// override that expires later is kept, and applies again when the new one expires.
void add_override(level_overrides& all, level_override added) {
  std::erase_if(all, [&](const level_override& earlier) {
    return earlier.topic == added.topic && earlier.until <= added.until;
  });
  all.push_back(std::move(added));
}

std::string quoted_topic(const std::string& topic) { return '\'' + printable(topic) + '\''; }

// Returns text such as "for 9m30s", rounded up to a second.
std::string how_long(const level_override& of, level_override::time_point now) {
  if (of.until == level_override::never) return "until reset";
  const auto left = std::chrono::ceil<std::chrono::seconds>(of.until - now);
  return "for " + absl::FormatDuration(absl::FromChrono(left));
}

struct level_command {
  using deadline = std::chrono::steady_clock::time_point;

  queue_choice choice;
  std::optional<std::string> topic;
  std::optional<level> value;
  std::optional<std::chrono::nanoseconds> lasting;
  bool reset = false;
  std::chrono::nanoseconds timeout = std::chrono::seconds(5);

  [[nodiscard]] int run() const {
    if (reset && (value || lasting)) throw usage_error("--reset takes only a topic, or nothing");
    if (!reset && !value && (topic || lasting)) {
      throw usage_error("give a topic and a level, as in `logchute level '*' debug`");
    }
    if (reset) {
      remove();
    } else if (value) {
      set({.topic = topic.value_or(""), .value = *value});
    } else {
      list();
    }
    return 0;
  }

  void list() const {
    const auto queue = choice.observe();
    const auto now = level_override::now();
    const level_overrides all = level_table(*queue).in_force();
    std::size_t width = 0;
    for (const auto& each : all) width = std::max(width, quoted_topic(each.topic).size());
    for (const auto& each : all) {
      fmt::print("{:{}}  {:8}  {}\n", quoted_topic(each.topic), width, name_of(each.value),
                 how_long(each, now));
    }
    if (all.empty()) report("no level is overridden in " + queue->name().label());
    queue_choice::mention_if_unused(*queue);
  }

  void set(level_override added) const {
    // Create the queue if it is missing, so that applications that start later see the override.
    const queue_name name(choice.name);
    const bool is_new = !platform::identify(name.path);
    const mapped_queue queue(name, choice.options, mapped_queue::role::observer);
    if (is_new) {
      report("made " + name.label() +
             "; if its applications choose a size or a group, remove it, " +
             "and try again with their $LOGCHUTE_QUEUE_SIZE and $LOGCHUTE_GROUP");
    }
    const level_table table(queue);
    const auto now = level_override::now();
    if (lasting) added.until = now + std::chrono::ceil<std::chrono::milliseconds>(*lasting);
    table.edit([&](level_overrides& all) { add_override(all, added); }, from_now());

    const auto answers = announce(queue, fmt::format("{} is at {} {}", quoted_topic(added.topic),
                                                     name_of(added.value), how_long(added, now)));
    if (answers.listening == 0) {
      report("no application listens to " + queue.name().label() +
             "; each that starts with a logchute::level_listener will apply it");
      queue_choice::mention_if_unused(queue);
    } else if (answers.applied > 0 && !answers.matched && level_override::now() < added.until) {
      report(quoted_topic(added.topic) + " matches no logger that is registered with spdlog so " +
             "far; check its spelling, and that the application calls spdlog::register_logger");
    }
  }

  void remove() const {
    const auto queue = choice.observe();
    const auto named = [&](const level_override& each) { return !topic || each.topic == *topic; };
    std::size_t removed = 0;
    level_table(*queue).edit(
        [&](level_overrides& all) {
          removed = std::erase_if(all, named);
          if (!topic || removed > 0) return;
          throw error(quoted_topic(*topic) + " has no override; `logchute level" +
                      queue->name().option() + "` lists those in force");
        },
        from_now());
    announce(*queue, "removed " + count_of(removed, "override"));
  }

  // Waits for the applications to apply the change. Prints `done`, and how many have applied it.
  level_table::tally announce(const mapped_queue& queue, const std::string& done) const {
    const level_table table(queue);
    level_table::tally answers = table.count();
    for (const deadline end = from_now();
         answers.applied < answers.listening && deadline::clock::now() < end;
         answers = table.count()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    fmt::print("{}; applied by {}\n", done, count_of(answers.applied, "application"));
    std::fflush(stdout);
    if (answers.applied < answers.listening) {
      report(count_of(answers.listening - answers.applied, "application") +
             " did not answer in time; one that is stopped applies it when it resumes");
    }
    return answers;
  }

  [[nodiscard]] deadline from_now() const {
    return deadline::clock::now() +
           std::min<std::chrono::nanoseconds>(timeout, std::chrono::days(1));
  }
};

}  // namespace

command_body declare_level(option_set& target) {
  const auto self = std::make_shared<level_command>();
  self->choice.add_to(target);
  target.option("topic", "TOPIC", "A logger's name, or a glob",
                [self](const std::string& text) { self->topic = text; });
  target.option("level", "LEVEL", "trace, debug, info, warning, error, critical or off",
                [self](const std::string& text) {
                  self->value =
                      absl::EqualsIgnoreCase(text, "off") ? level::off : parse_level(text);
                });
  target.option("--for", "TIME", "Revert after this long (default: stay until --reset)",
                [self](const std::string& text) {
                  self->lasting = parse_duration_with_unit(text);
                  if (self->lasting->count() == 0) throw error("give a time above 0, like 10m");
                });
  target.flag("--reset", self->reset, "Remove the topic's overrides, or with no topic all");
  target.duration("--timeout", self->timeout, "Wait this long for applications (default 5s)");
  return [self] { return self->run(); };
}

}  // namespace logchute
