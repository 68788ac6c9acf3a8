// The processes that the command of `logchute run` starts, and the users that they run as. Only
// Linux can track them. Elsewhere the tree is always empty, and has_run_as() is always false.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>

namespace logchute::platform {

using user_id = std::uint32_t;

// All descendants that this process starts from now on. Orphans become this process's children.
class process_tree {
 public:
  // If another user creates a queue with the same name as the queue at `queue_path`, the tree at
  // once notes which users its processes run as, so that even a short-lived process is seen. The
  // event also wakes next_request() (process.h).
  explicit process_tree(const std::string& queue_path);
  ~process_tree();

  // A process that has ended counts until its parent has called wait() for it.
  [[nodiscard]] bool empty() const;
  // Whether a process of the tree runs as that user now, or was seen to do so before.
  [[nodiscard]] bool has_run_as(user_id user) const;

 private:
  struct impl;
  std::unique_ptr<impl> impl_;
};

// Queue names are per user. Returns the other users who have a queue with the same name as the
// queue at `queue_path`.
std::set<user_id> other_users_with_queue(const std::string& queue_path);

// Does the work with that user's identity, while all other threads keep theirs. Throws
// logchute::error if this process may not change its user.
void run_as_user(user_id user, const std::function<void()>& work);

}  // namespace logchute::platform
