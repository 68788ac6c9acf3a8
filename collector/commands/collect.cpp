// `logchute collect`: runs the collector until it is asked to stop, perhaps first as a standby.
#include "collector/app/service.h"
#include "collector/base/report.h"
#include "collector/commands/command.h"
#include "collector/platform/process.h"
#include "collector/platform/program.h"
#include "shared/queue/observer.h"

namespace logchute {
namespace {

using namespace std::chrono_literals;
using platform::request_kind;

struct collect {
  configuration_source source;
  configuration wanted;

  // A --transient collector (which exits when the writers have left) inherits the environment of
  // the application that started it. It must not report to the service manager as that application.
  void tell(platform::readiness state) const {
    if (!wanted.transient) platform::tell_service_manager(state);
  }

  // Waits until the queue has no collector. False if asked to stop first.
  bool wait_until_no_collector() {
    for (;;) {
      const collector_options first = wanted.queues.front();
      const mapped_queue queue(first.name, first.queue, mapped_queue::role::reader);
      while (queue.still_at_path()) {
        if (!queue.has_reader()) return true;
        if (platform::next_request(200ms).asks_to_stop()) return false;
      }
      // The queue was deleted. Give the active collector time to take the new one.
      if (queue.has_reader()) std::this_thread::sleep_for(2 * poll_interval);
    }
  }

  // Reloads the configuration when a standby takes over, since the file may have changed meanwhile.
  void read_again() {
    try {
      wanted = source.load();
    } catch (const error& failure) {
      report(failure.what());
      report("going on with the configuration as it was when standing by began");
    }
  }

  // Returns null if a standby is asked to stop, or if a transient collector finds the queue taken.
  std::unique_ptr<service> start() {
    const bool standby = wanted.standby;
    if (standby) {
      report("standing by for " + wanted.queues.front().name.label());
      tell(platform::readiness::ready);
    }
    while (!standby || wait_until_no_collector()) {
      try {
        if (standby) read_again();
        auto started = std::make_unique<service>(wanted);
        if (standby) report("took over " + wanted.queues.front().name.label());
        return started;
      } catch (const queue_busy&) {
        if (wanted.transient) break;
        if (!standby) throw;
      }
    }
    return nullptr;
  }

  [[nodiscard]] bool has_files_to_reload() const {
    const stream_options& streams = wanted.queues.front().streams;
    return !source.file().empty() || !streams.token_file.empty() || !streams.tls_key.empty();
  }

  // Returns false if the collector was asked to stop, and true if the writers have left.
  bool serve(service& running) const {
    tell(platform::readiness::ready);
    while (!wanted.transient || running.has_writers()) {
      const auto received = platform::next_request(wanted.transient ? 100ms : poll_interval);
      if (received.asks_to_stop()) {
        tell(platform::readiness::stopping);
        if (received.what == request_kind::terminate) running.linger();
        return false;
      }
      // SIGHUP need not reopen log files, since every write checks which file is at the path.
      if (received.what == request_kind::hang_up && has_files_to_reload()) {
        tell(platform::readiness::reloading);
        running.reload([&] { return source.file().empty() ? wanted : source.load(); });
        tell(platform::readiness::ready);
      }
      running.poll();
    }
    return true;
  }

  // A writer may have started while this collector was finishing. That writer saw a running
  // collector and started none, so this collector must go on.
  [[nodiscard]] bool needed_again() const {
    return std::ranges::any_of(wanted.queues, [](const collector_options& each) {
      const auto queue = queue_choice{each.name.name, each.queue}.observe();
      return queue->has_writers() || has_waiting(*queue);
    });
  }

  int run() {
    platform::catch_requests();
    wanted = source.load();
    while (const std::unique_ptr<service> running = start()) {
      bool writers_left = false;
      try {
        writers_left = serve(*running);
      } catch (const error& failure) {
        report(failure.what());
      }
      running->finish(exit_failure);
      if (!writers_left || !needed_again()) break;
    }
    return 0;
  }
};

}  // namespace

command_body declare_collect(option_set& target) {
  const auto self = std::make_shared<collect>();
  self->source.add_options(target);
  return [self] { return self->run(); };
}

}  // namespace logchute
