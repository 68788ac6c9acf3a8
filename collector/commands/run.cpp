#include <fmt/format.h>

#include "collector/commands/collecting.h"
#include "collector/platform/process.h"
#include "collector/report.h"
#include "shared/util/paths.h"

namespace logchute {
namespace {

struct run_command {
  collecting setup;
  std::vector<std::string> program;

  [[nodiscard]] queue_name private_name() const {
    const std::string stem = printable(to_utf8(to_path(program.front()).stem()).substr(0, 40));
    const std::string base = fmt::format("{}-{}", stem, platform::process_id());
    queue_name name(base);
    for (int n = 2; platform::identify(name.path); ++n)
      name = queue_name(fmt::format("{}-{}", base, n));
    return name;
  }

  int supervise(collector& running, const queue_name& name) const {
    try {
      platform::child_process child(program, "LOGCHUTE_QUEUE", name.anywhere());
      for (bool tending = true; !child.exit_status();) {
        const platform::received_request received = platform::next_request(tend_interval);
        if (!received.to_whole_group) child.forward(received.what);
        try {
          if (tending) running.tend();
        } catch (const error&) {
          tending = false;
          child.forward(platform::request::terminate);  // as a closed pipe would have ended it
        }
      }
      return *child.exit_status();
    } catch (const platform::spawn_error& failure) {
      report(failure.what());
      return failure.status;
    }
  }

  // A queue that we made goes with us, unless it still has writers or records.
  void remove_own(const queue_name& name) {
    try {
      remove_queue(name.name, false, setup.choice().options);
    } catch (const no_such_queue&) {
      return;
    } catch (const error& failure) {
      report(std::string("leaving the queue: ") + failure.what());
    }
  }

  int run() {
    if (program.empty()) throw usage_error("name a command, as in `logchute run -- ./app`");
    platform::catch_requests();
    const bool own_queue = setup.choice().name.empty();
    const queue_name name = own_queue ? private_name() : queue_name(setup.choice().name);
    setup.check(name);

    std::unique_ptr<collector> running;
    try {
      running = setup.start(name);
    } catch (const error&) {
      if (own_queue) remove_own(name);
      throw;
    }
    const int status = supervise(*running, name);
    setup.linger(*running);
    collecting::finish(std::move(running), name, status != 0 ? status : exit_failure);
    if (own_queue) remove_own(name);
    return status;
  }
};

}  // namespace

void add_run(const make_command& make) {
  const auto self = std::make_shared<run_command>();
  command declared = make("run", "Run a command with a queue and a collector of its own",
                          "logchute run --file app.log -- ./app --verbose");
  self->setup.add_options(declared);
  declared.list("command", "COMMAND...", self->program, "The command and its arguments, after --");
  declared.on_run([self] { return self->run(); });
}

}  // namespace logchute
