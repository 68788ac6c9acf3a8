// `logchute flush`: waits until all that has been logged so far is in the files.
#include "collector/base/report.h"
#include "collector/commands/command.h"
#include "shared/queue/observer.h"

namespace logchute {
namespace {

struct flush {
  queue_choice choice;
  std::chrono::nanoseconds timeout = std::chrono::seconds(30);

  [[nodiscard]] int run() const {
    const auto queue = choice.observe();
    const queue_name& name = queue->name();
    bool told = false;
    const auto still_needed = [&] {
      if (queue->has_reader()) return true;
      if (!has_waiting(*queue)) return false;
      if (!std::exchange(told, true)) report(name.label() + " has no collector; waiting for one");
      return true;
    };
    if (wait_until_delivered(*queue, timeout, still_needed) || !still_needed()) return 0;
    throw error("timed out with records still in " + name.label() + "; " +
                (queue->has_reader() ? "see why with `logchute stat" : "start `logchute collect") +
                name.option() + '`');
  }
};

}  // namespace

command_body declare_flush(option_set& target) {
  const auto self = std::make_shared<flush>();
  self->choice.add_to(target);
  target.duration("--timeout", self->timeout, "Give up after this long (default 30s)");
  return [self] { return self->run(); };
}

}  // namespace logchute
