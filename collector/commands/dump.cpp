// `logchute dump`: prints the records that wait in a queue, without taking them out.
#include "collector/client/printer.h"
#include "collector/commands/command.h"
#include "collector/platform/terminal.h"
#include "collector/query/queue_source.h"

namespace logchute {
namespace {

struct dump_command {
  queue_choice choice;
  format style = format::text;

  [[nodiscard]] int run() const {
    const auto queue = choice.observe();
    printer out({.style = style}, platform::write_output);
    queue_source source(*queue);
    const filter everything({});
    record_reader(source, everything, {.count = subscription::all, .borrow = true})
        .read_all([&](const read_step& step) { out.print(queue->identity(), step.bytes()); });
    out.flush();
    queue_choice::mention_if_unused(*queue);
    return 0;
  }
};

}  // namespace

command_body declare_dump(option_set& target) {
  const auto self = std::make_shared<dump_command>();
  self->choice.add_to(target);
  target.format_option(self->style);
  return [self] { return self->run(); };
}

}  // namespace logchute
