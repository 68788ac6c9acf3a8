// A process's connection to a named queue. All the process's sinks and writers for that name share
// the connection. So they share one mapping, and count as one writer in `logchute stat`. Also,
// after one of them has waited in vain for room in a full queue, the others do not repeat that
// wait.
//
// The queue's file may be deleted, as systemd does when a user logs out. The first process to see
// that sets header::deleted, and each writer then moves to a new file at its next call. If a
// collector watches the old file, writers move only once the new file is watched too, and the
// collector reads the old file to its end first. Without a collector, a writer copies the old
// records to the new file (carry_over.h).
//
// Any number of threads may share a connection, and it stays usable on both sides of a fork.
#pragma once

#include <memory>
#include <vector>

#include "shared/queue/appender.h"

namespace logchute {

class queue_connection {
 public:
  // One file of the queue. It stays valid as long as the connection does, even after a move to a
  // new file, because log calls use it without counting references.
  struct attachment {
    attachment(const queue_name& name, const queue_options& options)
        : queue(name, options, mapped_queue::role::writer), out(std::in_place, queue, options) {}
    attachment(mapped_queue::replacing old, const queue_options& options)
        : queue(old, options, mapped_queue::role::writer), out(std::in_place, queue, options) {}

    mapped_queue queue;
    std::optional<appender> out;  // empty only while the queue_connection closes
  };

  // Throws logchute::error if the queue cannot be opened with these options.
  static std::shared_ptr<queue_connection> open(const queue_name& name,
                                                const queue_options& options);
  queue_connection(const queue_name& name, const queue_options& options);
  // If the queue is empty and nobody else uses it, returns most of its storage to the system.
  ~queue_connection();

  // Returns the rules for waiting for room in a full queue. A write that waits by these rules
  // throws queue_moved if the connection moves to a new file. The caller must catch that exception,
  // and write again to current().
  [[nodiscard]] wait_policy policy_for(const queue_options& options);

  // Returns the file to write to. If the file is marked as deleted, this first moves to a new file.
  // `policy` limits the wait for another process that is copying the old records there.
  attachment& current(const wait_policy& policy) {
    if (latest().queue.marked_deleted()) [[unlikely]] {
      move_unless_it_failed_lately(policy);
    }
    return latest();
  }
  // Like current(), but never moves to a new file.
  [[nodiscard]] attachment& latest() const { return *latest_.load(std::memory_order_acquire); }

  // Moves to a new file if the queue's file has been deleted, even if its header does not say so
  // yet. It also copies any records that are left in deleted files. It makes no system call while a
  // collector watches the queue.
  void check(const wait_policy& policy);
  // Calls check(), unless `second` is the same as in the previous call.
  void check_once_in(std::int64_t second, const wait_policy& policy) {
    if (checked_in_.exchange(second, relaxed) == second) return;
    latest().out->member().forget_survived_crash();
    check(policy);
  }

  // From now on, a record reports this process's death if it ends without exit() and without
  // closing the connection. Waits briefly for a collector to begin watching the process.
  void report_bad_end();

  // If the file has been deleted and cannot be replaced, returns the reason. Otherwise it is empty.
  [[nodiscard]] std::string failure() const;
  // Whether this process still writes to a deleted file whose collector is no longer running.
  [[nodiscard]] bool is_stranded() const;
  // The deleted files, oldest first, and then the current one.
  [[nodiscard]] std::vector<const mapped_queue*> queues() const;

 private:
  // The state of this process that decides which file the queue's path names. After chroot, mount
  // or setuid, the path may name another file, or one that this process must not create.
  struct path_view {
    explicit path_view(const queue_name& name);
    std::optional<platform::file_id> root;
    std::optional<std::uint64_t> device;
  };

  [[nodiscard]] bool can_share(const queue_name& name, const queue_options& options) const;
  void move_unless_it_failed_lately(const wait_policy& policy);
  void move(const wait_policy& policy);  // The caller must hold a fork_guard.

  queue_options options_;
  std::atomic<attachment*> latest_;
  std::atomic<std::int64_t> checked_in_ = INT64_MIN;  // the last `second` given to check_once_in()
  std::atomic<std::uint64_t> next_try_ms_ = 0;        // when to retry moving to a new file, or 0
  std::atomic<std::uint64_t> put_off_until_ms_ = 0;   // not 0 while a move waits for the collector
  std::atomic<bool> has_moved_ = false;
  const path_view view_;
  const std::uint64_t quota_;
  const std::uint32_t forks_ = platform::forks.load(relaxed);
  const std::uint32_t user_ = platform::effective_user();
  // Hold a fork_guard to change the remaining members.
  std::vector<std::unique_ptr<attachment>> attachments_;
  std::string failure_;
  bool reports_bad_end_ = false;
  std::uint64_t put_off_since_ms_ = 0;  // when the move began to wait for the collector
};

}  // namespace logchute
