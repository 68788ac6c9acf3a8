// The queues that the command of `run` writes to after it has changed its user.
//
// Queue names are per user, so a command that drops privileges creates a second queue. If `run` is
// root, it collects that queue too, but only if it saw the command run as the queue's owner. It
// notes that user in an empty marker file beside its own queue, for a later run to find in case
// this run is killed. No queue's permissions are ever widened.
#pragma once

#include <map>

#include "collector/app/collector.h"
#include "collector/platform/process_tree.h"

namespace logchute {

class other_users_queues {
 public:
  // `own` is the run's own queue, and must outlive this object.
  explicit other_users_queues(const collector_options& own);

  // Makes `target` also collect each new queue whose owner the command has run as, either now (as
  // `tree` shows) or in an earlier run.
  void add_to(collector& target, const platform::process_tree* tree = nullptr);
  // Whether there has been any such queue, even one that could not be opened.
  [[nodiscard]] bool any_found() const { return !added_.empty(); }
  // Reports each new queue that was not collected because the command was never seen as its owner.
  void report_unknown_owners() const;
  // Deletes the command's queues. False if one still has writers or records.
  [[nodiscard]] bool remove() const;

 private:
  [[nodiscard]] std::string marker_path(platform::user_id user) const;
  [[nodiscard]] bool is_marked(platform::user_id user) const;
  [[nodiscard]] queue_ptr open(platform::user_id user) const;
  void report_not_collected(platform::user_id user, const std::string& why) const;

  const collector_options& own_;
  const std::set<platform::user_id> users_at_start_;
  std::map<platform::user_id, queue_ptr> added_;  // null for a queue that could not be added
};

}  // namespace logchute
