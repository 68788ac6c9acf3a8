#include "collector/commands/collecting.h"
#include "collector/platform/process.h"
#include "collector/report.h"
#include "shared/queue/observer.h"

namespace logchute {
namespace {

using namespace std::chrono_literals;
using platform::request;

struct collect {
  collecting setup;
  bool standby = false;
  bool transient = false;

  // False if asked to stop first.
  bool wait_for_vacancy(const queue_name& name) {
    for (;;) {
      const mapped_queue queue(name, setup.choice().options, mapped_queue::role::reader);
      while (queue.still_at_path()) {
        if (!queue.has_reader()) return true;
        if (platform::next_request(200ms).asks_to_stop()) return false;
      }
      // The active collector is about to follow the new queue. Leave it to that one.
      if (queue.has_reader()) std::this_thread::sleep_for(2 * tend_interval);
    }
  }

  // Nothing if this collector is not needed after all.
  std::unique_ptr<collector> start(const queue_name& name) {
    if (standby) report("standing by for " + name.label());
    while (!standby || wait_for_vacancy(name)) {
      try {
        auto started = setup.start(name);
        if (standby) report("took over " + name.label());
        return started;
      } catch (const queue_busy&) {
        if (transient) break;
        if (!standby) throw;
      }
    }
    return nullptr;
  }

  // Returns false if it was asked to stop, and true if the writers have left.
  bool serve(collector& running) const {
    while (!transient || running.has_writers()) {
      const request what = platform::next_request(transient ? 100ms : tend_interval).what;
      if (what == request::terminate) setup.linger(running);
      if (what == request::terminate || what == request::interrupt) return false;
      running.tend();  // SIGHUP needs no more: every write goes to the file that is at the path
    }
    return true;
  }

  int run() {
    platform::catch_requests();
    const queue_name name(setup.choice().name);
    setup.check(name);  // a standby must not find out when it is needed
    while (std::unique_ptr<collector> running = start(name)) {
      bool writers_left = false;
      try {
        writers_left = serve(*running);
      } catch (const error& failure) {
        report(failure.what());
      }
      collecting::finish(std::move(running), name, exit_failure);
      if (!writers_left) break;
      // A writer that came while we were leaving saw a collector, and started none.
      const auto queue = setup.choice().observe();
      if (!queue->has_writers() && !has_waiting(*queue)) break;
    }
    return 0;
  }
};

}  // namespace

void add_collect(const make_command& make) {
  const auto self = std::make_shared<collect>();
  command declared =
      make("collect", "Run the collector: write the queue's records to files, and serve tails",
           "logchute collect --queue shop --file shop.log");
  self->setup.add_options(declared);
  declared.flag("--standby", self->standby, "Wait for the active collector to end, then take over");
  declared.flag("--transient", self->transient, "Drain and exit once the queue has no writers");
  declared.on_run([self] { return self->run(); });
}

}  // namespace logchute
