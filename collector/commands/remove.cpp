// `logchute remove`: deletes a queue.
#include "collector/commands/command.h"
#include "collector/protocol/socket_path.h"

namespace logchute {
namespace {

struct remove_command {
  queue_choice choice;
  bool force = false;

  [[nodiscard]] int run() const {
    const queue_name name(choice.name);
    try {
      remove_queue(choice.name, force, choice.options);
    } catch (const no_such_queue& missing) {
      throw no_such_queue(missing.what() + active_queues_hint(name));
    }
    platform::remove_file(socket_path(name));  // a killed collector leaves its socket behind
    return 0;
  }
};

}  // namespace

command_body declare_remove(option_set& target) {
  const auto self = std::make_shared<remove_command>();
  self->choice.add_to(target);
  target.flag("-f,--force", self->force, "Even if it is in use, holds records or is damaged");
  return [self] { return self->run(); };
}

}  // namespace logchute
