// The queues that `logchute run` makes for its command, when the user names none.
//
// A queue's name comes from the command, the current folder and the outputs, so a run finds the
// records left by an earlier run of that command line. Concurrent runs use NAME, NAME-2, NAME-3...
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "collector/config/configuration.h"
#include "shared/platform/platform.h"

namespace logchute {

// While this object lives, no other run uses its queue or the queue's default journal.
class run_queue {
 public:
  // Locks the queue, and creates it if needed. Returns nothing if another run or collector uses it.
  static std::optional<run_queue> try_lock(configuration wanted);

  [[nodiscard]] const configuration& wanted() const { return wanted_; }
  // Delivers what waits in the queue and its journal. A failure is reported, and loses nothing.
  void drain() const;
  // Deletes the queue unless it has writers or records, and its default journal if all was sent.
  void clean_up() const;

 private:
  run_queue(configuration wanted, platform::byte_lock lock)
      : wanted_(std::move(wanted)), lock_(std::move(lock)) {}

  configuration wanted_;
  platform::byte_lock lock_;
};

// All the queues of one command line.
class run_queue_set {
 public:
  // The queue's name to load the configuration with, before the real name is known.
  static queue_name placeholder(const std::string& program);

  // `outputs` must have been loaded from `source` with the name that placeholder() gives.
  run_queue_set(const configuration_source& source, const std::vector<std::string>& command,
                const collector_options& outputs);

  // Takes a queue that an earlier run left behind, or else makes one.
  [[nodiscard]] run_queue acquire() const;
  // Drains and cleans up each queue that no run is using, other than `own`. Reports failures.
  void drain_abandoned(const run_queue& own) const;

 private:
  [[nodiscard]] std::set<std::string> existing_names() const;
  [[nodiscard]] std::optional<run_queue> try_lock(const std::string& name) const;

  const configuration_source& source_;
  std::string base_name_;
  std::string journals_folder_;  // empty unless each queue has a default journal
};

}  // namespace logchute
