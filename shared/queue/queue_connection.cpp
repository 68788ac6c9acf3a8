// A process's connection to a named queue. If the queue's file is deleted, the connection "moves":
// it opens or creates a new file at the same path, and writes there. A collector "watches" a file
// if it will tell the writers when that file is deleted. A fork_guard is a process-wide lock that
// also makes fork() wait.
#include "shared/queue/queue_connection.h"

#include "shared/queue/carry_over.h"
#include "shared/queue/description.h"
#include "shared/queue/observer.h"
#include "shared/queue/storage.h"
#include "shared/util/errno_keeper.h"
#include "shared/util/paths.h"
#include "shared/util/steady_ms.h"

namespace logchute {
namespace {

constexpr std::uint64_t retry_interval_ms = 1000;
// How long report_bad_end() waits until a collector has begun to monitor this process, so that it
// can learn how the process ends. 0.1 ms is usually enough.
constexpr std::chrono::milliseconds longest_wait_for_watcher{50};

// How long a move to a new file waits while another process copies the old records there.
std::chrono::nanoseconds carry_timeout(const wait_policy& policy) {
  constexpr std::chrono::nanoseconds longest = std::chrono::seconds(5);
  if (policy.when_full == when_full::drop) return {};
  return policy.when_full == when_full::wait ? std::min(policy.max_wait, longest) : longest;
}

// Returns all connections of this process. The caller must hold a fork_guard. The list is never
// destroyed, because a static sink may still need it at exit.
std::vector<std::weak_ptr<queue_connection>>& open_connections() {
  static std::vector<std::weak_ptr<queue_connection>>* all = nullptr;
  if (all == nullptr) all = new std::vector<std::weak_ptr<queue_connection>>;
  return *all;
}

// Runs at exit, and records in each queue that this process has ended cleanly. A connection's
// destructor does that too, but it never runs if the sink was leaked.
void mark_exit_in_all_queues() {
  const platform::fork_guard guard;
  for (const auto& each : open_connections()) {
    if (const auto connection = each.lock()) connection->latest().out->member().mark_exit();
  }
}

// Runs `work` under a fork_guard, or skips it during a fork, since a log call must not wait.
void exclusively(const std::function<void()>& work) {
  const errno_keeper keeper;
  platform::unless_forking([&] {
    const platform::fork_guard guard;
    work();
  });
}

// Calls open() again if the file is deleted while it is being opened.
template <class Open>
auto retrying(Open open) {
  for (int attempts = 1;; ++attempts) {
    try {
      return open();
    } catch (const no_such_queue&) {
      if (attempts == 3) throw;
    }
  }
}

}  // namespace

queue_connection::path_view::path_view(const queue_name& name) : root(platform::identify("/")) {
  // With "." appended, the lookup follows a symbolic link, and fails if we may not enter the
  // folder.
  if (const auto folder = platform::identify(to_utf8(to_path(name.path).parent_path() / "."))) {
    device = folder->device;
  }
}

std::shared_ptr<queue_connection> queue_connection::open(const queue_name& name,
                                                         const queue_options& options) {
  const platform::fork_guard guard;
  auto& all = open_connections();
  std::erase_if(all, [](const auto& each) { return each.expired(); });
  for (const auto& each : all) {
    std::shared_ptr<queue_connection> existing = each.lock();
    if (!existing || !existing->can_share(name, options)) continue;
    // choose_geometry() is called only to check the options. It throws if they are invalid.
    if (options.limit != 0 || options.block_size != 0) choose_geometry(options);
    existing->check(wait_policy(options));
    if (!existing->latest().queue.still_at_path()) continue;
    existing->latest().out->join();
    return existing;
  }
  auto made = std::make_shared<queue_connection>(name, options);
  all.push_back(made);
  return made;
}

bool queue_connection::can_share(const queue_name& name, const queue_options& options) const {
  // A forked child may now run in another container, with another memory limit. It then needs a
  // connection of its own.
  if (forks_ != platform::forks.load(relaxed) && memory_quota_for(options) != quota_) return false;
  return name.path == latest().queue.name().path && options.mode != open_mode::create &&
         requested_group(options) == options_.group &&
         (options.mode != open_mode::open || latest().queue.still_at_path());
}

queue_connection::queue_connection(const queue_name& name, const queue_options& options)
    : options_(options), view_(name), quota_(memory_quota_for(options)) {
  attachments_.push_back(retrying([&] { return std::make_unique<attachment>(name, options); }));
  latest_.store(attachments_.back().get(), std::memory_order_release);
  options_.group = requested_group(options);
}

queue_connection::~queue_connection() {
  const errno_keeper keeper;
  try {
    if (has_waiting(latest().queue) || has_moved_.load(relaxed)) check(wait_policy(options_));
    const mapped_queue& queue = latest().queue;
    latest().out.reset();
    if (queue.has_reader() || queue.has_writers() || has_waiting(queue) ||
        queue.locked(layout::lock_byte::observers)) {
      return;
    }
    const membership briefly(queue);
    give_back_all_storage(queue, briefly.family_id());
  } catch (const std::exception&) {
    return;  // out of memory or of locks; the storage stays until the queue is next used
  }
}

wait_policy queue_connection::policy_for(const queue_options& options) {
  wait_policy policy(options);
  policy.has_left = [this, plain = policy](const mapped_queue& queue) {
    if (!queue.marked_deleted()) check(plain);
    return &current(plain).queue != &queue;
  };
  return policy;
}

void queue_connection::report_bad_end() {
  {
    const platform::fork_guard guard;
    if (std::exchange(reports_bad_end_, true)) return;
    if (static constinit bool registered = false; !std::exchange(registered, true)) {
      platform::on_exit(mark_exit_in_all_queues);
    }
    latest().out->member().promise_clean_end();
  }
  latest().out->member().wait_until_watched(longest_wait_for_watcher);
}

void queue_connection::check(const wait_policy& policy) {
  const errno_keeper keeper;
  latest().out->renew_lock();
  const mapped_queue& queue = latest().queue;
  if (queue.marked_deleted() || (!queue.is_watched() && !queue.still_at_path())) {
    exclusively([&] { move(policy); });
  }
  if (!has_moved_.load(relaxed)) return;
  // Copy any records left in deleted files. A log call may have been writing to the old file during
  // the move, or that file's collector may have died after the move.
  exclusively([&] {
    attachment& to = latest();
    for (const auto& each : attachments_) {
      if (each.get() != &to) carry_over(each->queue, to.queue, *to.out, {});
    }
  });
}

void queue_connection::move_unless_it_failed_lately(const wait_policy& policy) {
  const std::uint64_t now_ms = steady_ms();
  if (now_ms < put_off_until_ms_.load(relaxed) && latest().queue.is_watched()) return;
  if (now_ms >= next_try_ms_.load(relaxed)) exclusively([&] { move(policy); });
}

void queue_connection::move(const wait_policy& policy) {
  const mapped_queue& old = latest().queue;
  if (old.still_at_path()) {  // another thread has moved already, or the file has been put back
    old.header().deleted.store(0);
    return;
  }
  // If a collector watches the old file, stay there until it watches the new file too. A file with
  // no reader could fill up, or lose its records if it were deleted as well.
  const bool watched = old.is_watched();
  const auto put_off = [&] {
    // The collector usually creates the new file quickly. The longer it takes, the less often this
    // process looks for the file.
    const std::uint64_t now_ms = steady_ms();
    if (put_off_until_ms_.load(relaxed) == 0) put_off_since_ms_ = now_ms;
    put_off_until_ms_.store(now_ms + std::min((now_ms - put_off_since_ms_) / 64, retry_interval_ms),
                            relaxed);
  };
  if (watched && !platform::identify(old.name().path)) return put_off();
  try {
    const path_view now(old.name());
    if (now.root != view_.root || now.device != view_.device) {
      throw error("this process can no longer reach its folder");
    }
    // After setuid, do not create the file: the collector would refuse another user's file.
    const bool may_create = platform::effective_user() == user_ || !options_.group.empty();
    options_.mode = may_create ? open_mode::open_or_create : open_mode::open;
    attachments_.push_back(retrying(
        [&] { return std::make_unique<attachment>(mapped_queue::replacing{old}, options_); }));
    if (watched && !attachments_.back()->queue.is_watched()) {
      attachments_.pop_back();
      return put_off();
    }
  } catch (const error& failed) {
    failure_ = failed.what();
    next_try_ms_.store(steady_ms() + retry_interval_ms, relaxed);
    return;
  }
  failure_.clear();
  put_off_until_ms_.store(0, relaxed);
  next_try_ms_.store(0, relaxed);
  has_moved_.store(true, relaxed);
  old.header().deleted.store(1);
  // The other threads of this process wait until latest_ is set, so their records come after the
  // ones that are copied from the old queue.
  attachment& fresh = *attachments_.back();
  latest().out->member().hand_over_to(fresh.out->member());
  carry_over(old, fresh.queue, *fresh.out, carry_timeout(policy));
  latest_.store(&fresh, std::memory_order_release);
}

std::string queue_connection::failure() const {
  std::string text;
  if (next_try_ms_.load(relaxed) != 0) exclusively([&] { text = failure_; });
  return text;
}

bool queue_connection::is_stranded() const {
  const mapped_queue& queue = latest().queue;
  return next_try_ms_.load(relaxed) != 0 && queue.marked_deleted() &&
         (queue.header().reader_pid.load(relaxed) == 0 ||
          queue.watcher() == platform::robust_lock::state::abandoned);
}

std::vector<const mapped_queue*> queue_connection::queues() const {
  const platform::fork_guard guard;
  std::vector<const mapped_queue*> all;
  all.reserve(attachments_.size());
  for (const auto& each : attachments_) all.push_back(&each->queue);
  return all;
}

}  // namespace logchute
