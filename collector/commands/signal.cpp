// `logchute signal`: asks a queue's collector to reload or to stop.
#include "collector/commands/command.h"
#include "collector/platform/local_socket.h"
#include "collector/platform/process.h"
#include "collector/protocol/socket_path.h"

namespace logchute {
namespace {

platform::request_kind parse_request(const std::string& text) {
  using enum platform::request_kind;
  return parse_choice<platform::request_kind>(
      text, "request", {{"reload", hang_up}, {"stop", terminate}, {"interrupt", interrupt}});
}

struct signal_command {
  queue_choice choice;
  std::optional<platform::request_kind> what;

  // The collector's process id comes from its socket. The id in the queue's header is not trusted,
  // since any writer can change it.
  [[nodiscard]] int run() const {
    if (!what) throw usage_error("say what to ask for: reload, stop or interrupt");
    const queue_name name(choice.name);
    const auto collector = platform::connect_locally(socket_path(name), name.path);
    if (!collector) throw error(name.label() + " has no collector" + active_queues_hint(name));
    if (platform::send_request(collector->process, *what)) return 0;
    throw error("cannot signal the collector of " + name.label() +
                "; run as its user, and in its container if it has one");
  }
};

}  // namespace

command_body declare_signal(option_set& target) {
  const auto self = std::make_shared<signal_command>();
  self->choice.add_to(target);
  target.parsed("request", "REQUEST", self->what, parse_request,
                "reload (as SIGHUP), stop (SIGTERM) or interrupt (SIGINT)");
  return [self] { return self->run(); };
}

}  // namespace logchute
