// `logchute run`: runs a command with a queue and a collector of its own.
#include "collector/commands/command.h"
#include "collector/platform/process.h"
#include "collector/run/run_queue.h"
#include "collector/run/run_supervisor.h"

namespace logchute {
namespace {

struct run_command {
  configuration_source source;
  run_request request;

  [[nodiscard]] int run_with_one_of(const run_queue_set& queues) const {
    const run_queue own = queues.acquire();
    run_result result;
    try {
      queues.drain_abandoned(own);
      result = supervise(request, own.wanted());
    } catch (const error&) {
      own.clean_up();
      throw;
    }
    // Drain earlier runs' queues again, since a killed run's command may have written more.
    if (!result.collector_failed) queues.drain_abandoned(own);
    own.clean_up();
    return result.status;
  }

  [[nodiscard]] int run() const {
    const std::vector<std::string>& program = request.command;
    if (program.empty()) throw usage_error("name a command, as in `logchute run -- ./app`");
    platform::catch_requests();
    const queue_name placeholder = run_queue_set::placeholder(program.front());
    const configuration wanted = source.load(placeholder.name);
    if (wanted.queues.size() > 1) {
      throw usage_error(source.file() + " has several queues; choose the command's with --queue");
    }
    const collector_options& only = wanted.queues.front();
    if (only.name.path != placeholder.path) return supervise(request, wanted).status;
    return run_with_one_of(run_queue_set(source, program, only));
  }
};

}  // namespace

command_body declare_run(option_set& target) {
  const auto self = std::make_shared<run_command>();
  self->source.add_options(target, true);
  target.flag("--capture", self->request.capture,
              "Log the command's standard output and error too");
  target.list("command", "COMMAND...", self->request.command,
              "The command and its arguments, after --");
  return [self] { return self->run(); };
}

}  // namespace logchute
