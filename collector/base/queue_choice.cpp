#include "collector/base/queue_choice.h"

#include <absl/strings/str_join.h>

#include "collector/base/folders.h"
#include "collector/base/report.h"
#include "shared/queue/observer.h"

namespace logchute {

void queue_choice::add_to(option_set& target) {
  // A sink that starts a collector adds --queue to a command that may already name the same queue
  // in another way. So repeated values are compared by path.
  target.text("-q,--queue", "NAME", name,
              "The queue's name, or the path of its file (else $LOGCHUTE_QUEUE, else default)",
              [](const std::string& typed) { return canonical_path(queue_name(typed).path); });
  target.text("--group", "GROUP", options.group,
              "The group that shares the queue with its owner (else $LOGCHUTE_GROUP)");
}

std::unique_ptr<mapped_queue> queue_choice::observe() const {
  const queue_name resolved(name);
  queue_options existing = options;
  existing.mode = open_mode::open;
  try {
    return std::make_unique<mapped_queue>(resolved, existing, mapped_queue::role::observer);
  } catch (const no_such_queue& missing) {
    const std::string hint = active_queues_hint(resolved);
    throw no_such_queue(missing.what() +
                        (hint.empty() ? "; an application or `logchute collect` makes it" : hint));
  }
}

void queue_choice::mention_if_unused(const mapped_queue& queue) {
  if (queue.has_reader() || queue.has_writers() || has_waiting(queue)) return;
  const std::string hint = active_queues_hint(queue.name());
  if (!hint.empty()) report(queue.name().label() + " is unused" + hint);
}

std::string active_queues_hint(const queue_name& except) {
  std::vector<std::string> names = list_queues();
  std::erase(names, except.name);
  return names.empty() ? "" : "; your active queues are " + absl::StrJoin(names, ", ");
}

}  // namespace logchute
