#include "collector/run/run_other_users.h"

#include <fmt/format.h>

#include "collector/base/report.h"

namespace logchute {

using platform::user_id;

other_users_queues::other_users_queues(const collector_options& own)
    : own_(own), users_at_start_(platform::other_users_with_queue(own.name.path)) {}

std::string other_users_queues::marker_path(user_id user) const {
  return fmt::format("{}.user-{}", own_.name.path, user);
}

bool other_users_queues::is_marked(user_id user) const try {
  const auto marker = platform::file::open(marker_path(user));
  if (marker) marker->check_private(marker_path(user), "");
  return marker.has_value();
} catch (const error&) {
  return false;  // another user made the marker, so it cannot be trusted
}

// Opens the queue as its owner, so the permission checks are the same as in the owner's programs.
queue_ptr other_users_queues::open(user_id user) const {
  queue_options existing = own_.queue;
  existing.mode = open_mode::open;
  existing.group.clear();  // the command was not told of --group
  queue_ptr queue;
  platform::run_as_user(user, [&] {
    queue = std::make_shared<mapped_queue>(queue_name(own_.name.name), existing,
                                           mapped_queue::role::reader);
  });
  return queue;
}

void other_users_queues::add_to(collector& target, const platform::process_tree* tree) {
  for (const user_id user : platform::other_users_with_queue(own_.name.path)) {
    const auto before = added_.find(user);
    if (before != added_.end() && (!before->second || before->second->still_at_path())) continue;
    if (!is_marked(user) && (tree == nullptr || !tree->has_run_as(user))) continue;
    added_[user] = nullptr;
    try {
      const queue_ptr queue = open(user);
      platform::file::draft(marker_path(user), "").publish(marker_path(user));
      target.adopt(queue);
      added_[user] = queue;
    } catch (const error& failure) {
      report_not_collected(user, failure.what());
    }
  }
}

void other_users_queues::report_not_collected(user_id user, const std::string& why) const {
  report(fmt::format("not collecting user {}'s {}: {}", user, own_.name.label(), why));
  report(fmt::format("its records wait for `logchute collect{}`, run as that user",
                     own_.name.option()));
}

void other_users_queues::report_unknown_owners() const {
  for (const user_id user : platform::other_users_with_queue(own_.name.path)) {
    if (added_.contains(user) || users_at_start_.contains(user)) continue;
    report_not_collected(user, "the command was not seen to run as that user");
  }
}

bool other_users_queues::remove() const {
  bool all_removed = true;
  for (const user_id user : platform::other_users_with_queue(own_.name.path)) {
    if (!is_marked(user)) continue;
    try {
      platform::run_as_user(user, [&] { remove_queue(own_.name.name); });
      platform::remove_file(marker_path(user));
    } catch (const error&) {
      all_removed = false;
    }
  }
  return all_removed;
}

}  // namespace logchute
