// Starts, reloads and stops a process's collectors. A reload applies either wholly or not at all.
#include "collector/app/service.h"

#include <cstdlib>

#include "collector/app/new_paths.h"
#include "collector/base/descriptors.h"
#include "collector/base/report.h"
#include "collector/file/file_names.h"
#include "collector/platform/output_file.h"
#include "collector/platform/process.h"

namespace logchute {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

// How long to wait for a collector that was just killed: kill(1) returns before its locks are free.
constexpr auto lock_release_timeout = 500ms;

void report_unchanged(const section& running, const section& wanted) {
  for (const setting& each : wanted.over(running).settings) {
    const setting* before = running.find(each.key);
    const bool in_both = before != nullptr && wanted.find(each.key) != nullptr;
    const bool renewed = each.key == "token-file" || (in_both && each.key.starts_with("tls-"));
    if (!renewed && (!in_both || before->values != each.values)) {
      report(each.key + " stays as it was until the collector is restarted");
    }
  }
}

std::uint64_t descriptors_for(const configuration& wanted) {
  // The file descriptors for one queue (with its journal and listeners), or for one forwarder.
  constexpr std::uint64_t for_each_part = 20;
  std::uint64_t count = 0;
  for (const collector_options& queue : wanted.queues) {
    count += for_each_part * (1 + queue.forwarders.size());
    count += spare_connections * (queue.streams.listen.empty() ? 1 : 2);
    for (const file_options& file : queue.files) {
      count +=
          path_template(file).varies() ? std::min<std::uint64_t>(file.most_open, UINT32_MAX) : 1;
    }
  }
  return count;
}

}  // namespace

void service::member::start() {
  running.start();
  if (initial.default_file)
    report("writing " + initial.name.label() + " to " + initial.files.front().path);
}

service::service(const configuration& wanted) : linger_(wanted.linger) {
  reserve_descriptors(descriptors_for(wanted));
  const auto deadline = steady_clock::now() + lock_release_timeout;
  while (members_.size() < wanted.queues.size()) {
    try {
      members_.emplace_back(wanted.queues[members_.size()]);
      continue;
    } catch (const queue_busy&) {
      if (steady_clock::now() > deadline) throw;
    } catch (const platform::file_in_use&) {
      if (steady_clock::now() > deadline) throw;
    }
    std::this_thread::sleep_for(10ms);
  }
  for (member& each : members_) each.start();
}

void service::poll() {
  for (member& each : members_) each.running.poll();
  members_.remove_if([](member& each) {
    return each.leaving && !each.running.stuck() && each.running.finish([] { return true; }) &&
           !each.running.has_hung_removed_outputs();
  });
}

bool service::has_writers() const {
  return std::ranges::any_of(members_,
                             [](const member& each) { return each.running.has_writers(); });
}

void service::reload(const std::function<configuration()>& load) {
  const auto set_problem = [this](const std::string& text) {
    for (member& each : members_) each.running.set_problem(text);
  };
  try {
    change_to(load());
    set_problem("");
    report("reloaded");
  } catch (const std::exception& failure) {
    set_problem(std::string("the last reload failed: ") + failure.what());
    report(failure.what());
    report("the reload failed, so the running configuration stays in force");
  }
}

void service::change_to(const configuration& wanted) {
  new_paths created;  // declared first, so that the files are closed before it removes them
  for (const configuration::queue& queue : wanted.queues) created.note(queue);
  std::vector<std::pair<member*, collector::collector_change>> changes;
  std::vector<std::function<void()>> renewals;
  std::vector<const configuration::queue*> kept;
  std::vector<const configuration::queue*> added;
  for (const configuration::queue& queue : wanted.queues) {
    const auto same = std::ranges::find_if(
        members_, [&](const member& each) { return each.running.name().path == queue.name.path; });
    (same == members_.end() ? added : kept).push_back(&queue);
    if (same == members_.end()) continue;
    renewals.push_back(same->running.streams().prepare_renewal(queue.streams));
    changes.emplace_back(&*same, same->running.prepare(queue));
  }
  for (const member& each : members_) {
    const auto stays = [&](const auto& change) { return change.first == &each; };
    if (!each.leaving && std::ranges::none_of(changes, stays)) each.running.check_may_leave();
  }
  std::list<member> new_members;
  for (const configuration::queue* queue : added) new_members.emplace_back(*queue);

  // Nothing fails from here on.
  created.keep();
  reserve_descriptors(descriptors_for(wanted));
  for (const auto& renew : renewals) renew();
  for (member& each : members_) each.leaving = true;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    auto& [each, change] = changes[i];
    each->leaving = false;
    each->running.commit(std::move(change));
    report_unchanged(each->initial.fixed, kept[i]->fixed);
  }
  for (member& each : new_members) each.start();
  members_.splice(members_.end(), new_members);
  linger_ = wanted.linger;
}

void service::linger() {
  for (const auto deadline = steady_clock::now() + linger_;
       has_writers() && steady_clock::now() < deadline;) {
    if (platform::next_request(20ms).asks_to_stop()) return;
    poll();
  }
}

void service::finish(int status_if_stuck) {
  // A second request to stop ends the wait. A request within the first second is ignored, since it
  // is probably a copy of the first request that was sent to the whole process group.
  const auto ignore_until = steady_clock::now() + 1s;
  bool cut_short = false;
  const auto keep_waiting = [&] {
    if (platform::next_request(0s).asks_to_stop() && steady_clock::now() > ignore_until)
      cut_short = true;
    return !cut_short;
  };
  int status = 0;
  members_.remove_if([&](member& each) {
    if (each.running.finish(keep_waiting)) return !each.running.has_hung_removed_outputs();
    const queue_name& name = each.running.name();
    report("stopping with records still in " + name.label() + "; take them with `logchute collect" +
           name.option() + "` and the same files");
    status = status_if_stuck;
    return false;
  });
  if (!members_.empty()) std::_Exit(status);
}

}  // namespace logchute
