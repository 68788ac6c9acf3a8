#include "collector/run/run_supervisor.h"

#include "collector/app/service.h"
#include "collector/base/exit_status.h"
#include "collector/base/report.h"
#include "collector/platform/child_process.h"
#include "collector/run/output_capture.h"
#include "collector/run/run_other_users.h"

namespace logchute {
namespace {

class supervisor {
 public:
  supervisor(const configuration& wanted, bool capture)
      : options_(wanted.queues.front()),
        linger_(wanted.linger),
        service_(wanted),
        queue_(options_.name, options_.queue, mapped_queue::role::observer),
        opens_at_start_(count_opens()),
        other_users_(options_),
        capture_(capture ? std::make_unique<output_capture>(options_) : nullptr),
        tree_(options_.name.path) {}

  run_result run(const run_request& request) {
    poll_collector();  // first adopt other users' queues that an earlier run left
    service_.first().set_child({});
    try {
      platform::child_process child(
          request.command, "LOGCHUTE_QUEUE", options_.name.anywhere(),
          capture_ ? std::optional(capture_->streams_for_child()) : std::nullopt);
      if (capture_) capture_->start(child);
      wait_for(child);
      wait_for_remaining_processes(child);
      other_users_.report_unknown_owners();
      report_if_unused();
    } catch (const platform::spawn_error& failure) {
      report(failure.what());
      service_.first().set_child({.pid = UINT32_MAX});
      result_.status = failure.status;
    }
    if (capture_) finish_capture();
    service_.finish(result_.status != 0 ? result_.status : exit_failure);
    return result_;
  }

 private:
  using clock = std::chrono::steady_clock;

  // How long the command may take to open the queue before the user is told that it has not.
  static constexpr std::chrono::seconds time_to_open{30};

  // Catches the collector's failures, so that `run` still exits with the command's status.
  void poll_collector() {
    if (result_.collector_failed) return;
    try {
      other_users_.add_to(service_.first(), &tree_);
      service_.poll();
    } catch (const error& failure) {
      report(failure.what());
      result_.collector_failed = true;
    }
  }

  void wait_for(platform::child_process& child) {
    const auto should_have_opened = clock::now() + time_to_open;
    death_log::child_process known{child.id(), child.name(), capture_ != nullptr};
    service_.first().set_child(known);
    for (bool terminated = false; !(known.end = child.poll());) {
      if (result_.collector_failed && !std::exchange(terminated, true)) {
        // Without a collector, end the command, as a closed pipe would have done.
        child.forward({platform::request_kind::terminate});
      }
      const platform::received_request received = platform::next_request(poll_interval);
      child.forward(received);
      asked_to_stop_ = asked_to_stop_ || received.asks_to_stop();
      poll_collector();
      if (clock::now() > should_have_opened) report_if_unused();
    }
    if (capture_) capture_->flush();
    service_.first().set_child(known);
    result_.status = known.end->status();
  }

  // Waits because a successful command may have started a daemon that has not yet opened the queue.
  void wait_for_remaining_processes(platform::child_process& child) {
    const bool may_have_daemon = result_.status == 0 && !asked_to_stop_;
    for (const auto deadline = clock::now() + linger_;;) {
      child.poll();
      const bool has_daemon = may_have_daemon && !tree_.empty();
      if (capture_ && !has_daemon) capture_->stop();  // an open capture would count as a writer
      poll_collector();
      if (result_.collector_failed || (!has_daemon && !service_.has_writers())) return;
      if (clock::now() >= deadline) {
        if (!has_daemon) return;
        report(
            "the command left processes running, and what they log from now on waits in the "
            "queue; to collect it as it comes, keep them in the foreground or raise --linger");
        reported_unused_ = true;
        return;
      }
      if (platform::next_request(std::chrono::milliseconds(20)).asks_to_stop()) {
        asked_to_stop_ = true;
        return;
      }
    }
  }

  // Like any program, `run` waits for a slow reader of its output, until it is asked to stop.
  void finish_capture() {
    using namespace std::chrono_literals;
    capture_->stop();
    auto deadline = clock::time_point::max();
    for (auto pause = 1ms; !capture_->has_copied_all(); pause = std::min(2 * pause, 100ms)) {
      if (platform::next_request(pause).asks_to_stop() || asked_to_stop_) {
        deadline = std::min(deadline, clock::now() + 1s);
      }
      poll_collector();
      if (clock::now() < deadline) continue;
      // report() would wait for ever if the stalled stream is standard error.
      platform::print_error(
          "logchute: the end of the command's output is only in the log, because nobody read it\n");
      return;
    }
  }

  // A counter that goes up each time a writer opens the queue.
  [[nodiscard]] std::uint64_t count_opens() const {
    return queue_.header().last_owner.load(relaxed);
  }

  void report_if_unused() {
    if (capture_) return;  // a command that only prints has no need to open the queue
    if (count_opens() != opens_at_start_ || other_users_.any_found() || !queue_.still_at_path() ||
        std::exchange(reported_unused_, true)) {
      return;
    }
    report("the command has not opened " + options_.name.label() +
           "; if it names a queue of its own, give that name with --queue, and if it clears its "
           "environment, as `su -` and `sudo` do, keep $LOGCHUTE_QUEUE");
  }

  const collector_options& options_;
  const std::chrono::nanoseconds linger_;
  service service_;
  const mapped_queue queue_;
  const std::uint64_t opens_at_start_;
  other_users_queues other_users_;
  const std::unique_ptr<output_capture> capture_;  // null without --capture
  platform::process_tree tree_;

  run_result result_;
  bool asked_to_stop_ = false;
  bool reported_unused_ = false;
};

}  // namespace

run_result supervise(const run_request& request, const configuration& wanted) {
  return supervisor(wanted, request.capture).run(request);
}

}  // namespace logchute
