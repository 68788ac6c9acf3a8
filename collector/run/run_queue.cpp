#include "collector/run/run_queue.h"

#include <fmt/format.h>

#include "collector/app/collector.h"
#include "collector/base/report.h"
#include "collector/run/run_other_users.h"
#include "shared/queue/description.h"
#include "shared/queue/observer.h"
#include "shared/util/hash.h"
#include "shared/util/paths.h"

namespace logchute {
namespace {

// Returns the name of a run's queue. The default log file and journal get the same name, so it must
// be a valid file name on every system.
std::string run_queue_name(const std::string& program, std::uint64_t digest) {
  std::string stem = printable(to_utf8(to_path(program).stem()).substr(0, 32));
  std::ranges::replace_if(
      stem, [](char c) { return std::string_view(R"(\:*?"<>|{})").find(c) != std::string::npos; },
      '_');
  return fmt::format("{}-{:012x}", stem, digest >> 16);
}

// Keep this hash stable. Otherwise a run would not find the queues that an earlier release left.
std::uint64_t digest_of_run(const std::vector<std::string>& command,
                            const collector_options& outputs) {
  std::error_code deleted_folder;
  std::string text = to_utf8(std::filesystem::current_path(deleted_folder));
  const auto add = [&](char kind, const std::string& value) { text += '\0' + (kind + value); };
  for (const std::string& word : command) add('c', word);
  for (const file_options& file : outputs.files) add('f', file.path);
  add('j', outputs.journal.path);
  for (const forward_options& each : outputs.forwarders) add('b', each.backend.text());
  add('g', requested_group(outputs.queue));
  return hash(text);
}

bool remove_if_unused(const collector_options& options) try {
  remove_queue(options.name.name, false, options.queue);
  return true;
} catch (const error&) {
  return !platform::identify(options.name.path);
}

}  // namespace

std::optional<run_queue> run_queue::try_lock(configuration wanted) {
  const collector_options& options = wanted.queues.front();
  const mapped_queue queue(options.name, options.queue, mapped_queue::role::reader);
  // The queue's reader may be a run that was just killed, and still holds its locks. So wait for a
  // flush: a live run answers it at once, and a killed one soon releases the queue.
  const auto in_use = [&] { return queue.locked(layout::lock_byte::run) || queue.has_reader(); };
  if (queue.has_reader()) wait_until_delivered(queue, std::chrono::seconds(1), in_use);
  std::optional<platform::byte_lock> lock = queue.lock(layout::lock_byte::run);
  if (!lock || queue.has_reader() || !queue.still_at_path()) return {};
  return run_queue(std::move(wanted), std::move(*lock));
}

void run_queue::drain() const try {
  collector draining(wanted_.queues.front());
  draining.start();
  other_users_queues(wanted_.queues.front()).add_to(draining);
  draining.finish([] { return true; });
} catch (const error& failure) {
  report(failure.what());
}

void run_queue::clean_up() const {
  const collector_options& options = wanted_.queues.front();
  // Delete the journal first, since the lock that guards it is in the queue's file.
  if (options.default_journal) remove_journal_if_sent(options);
  // A later run finds other users' queues through our queue, so delete ours only after theirs.
  if (other_users_queues(options).remove() && remove_if_unused(options)) return;
  report(options.name.label() +
         " still has writers or records; the next run of this command line will collect them");
}

queue_name run_queue_set::placeholder(const std::string& program) {
  return queue_name(run_queue_name(program, 0));
}

run_queue_set::run_queue_set(const configuration_source& source,
                             const std::vector<std::string>& command,
                             const collector_options& outputs)
    : source_(source),
      base_name_(run_queue_name(command.front(), digest_of_run(command, outputs))) {
  if (outputs.default_journal) {
    journals_folder_ = to_utf8(to_path(outputs.journal.path).parent_path());
  }
}

// Returns the names of this command line's queues. Journals are listed too, since a journal with
// unsent records outlives its queue.
std::set<std::string> run_queue_set::existing_names() const {
  std::vector<std::string> names = list_queues();
  each_in_folder(to_path(journals_folder_), [&](const std::string& path) {
    names.push_back(to_utf8(to_path(path).filename()));
  });
  std::erase_if(names, [&](const std::string& name) { return !name.starts_with(base_name_); });
  return {names.begin(), names.end()};
}

std::optional<run_queue> run_queue_set::try_lock(const std::string& name) const {
  configuration wanted = source_.load(name, false);
  try {
    return run_queue::try_lock(std::move(wanted));
  } catch (const error& failure) {
    // A damaged queue, or another user's file in its place, must not keep the command from running.
    if (!platform::identify(queue_name(name).path)) throw;
    report(failure.what());
    return {};
  }
}

run_queue run_queue_set::acquire() const {
  const std::set<std::string> existing = existing_names();
  for (const std::string& name : existing) {
    if (auto queue = try_lock(name)) return std::move(*queue);
  }
  for (int number = 1;; ++number) {
    const std::string name = number == 1 ? base_name_ : fmt::format("{}-{}", base_name_, number);
    if (existing.contains(name)) continue;
    if (auto queue = try_lock(name)) return std::move(*queue);
  }
}

void run_queue_set::drain_abandoned(const run_queue& own) const try {
  for (const std::string& name : existing_names()) {
    if (name == own.wanted().queues.front().name.name) continue;
    if (const auto queue = try_lock(name)) {
      queue->drain();
      queue->clean_up();
    }
  }
} catch (const error& failure) {
  report(failure.what());
}

}  // namespace logchute
