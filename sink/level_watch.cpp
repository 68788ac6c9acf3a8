// The thread behind logchute::level_listener. `logchute level` stores level overrides in the queue.
// A listener polls them, and applies them to the application's loggers. It also holds a "slot" in
// the queue, through which it tells the command that it has applied them. A fork_guard is a
// process-wide lock that also makes fork() wait.
#include "logchute/detail/level_watch.h"

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <set>

#include "logchute/detail/log_writer.h"
#include "shared/levels/level_table.h"
#include "shared/platform/collector_copy.h"
#include "shared/platform/threads.h"
#include "shared/util/gate.h"
#include "shared/util/glob.h"
#include "sink/changed_loggers.h"

namespace logchute::detail {
namespace {

// spdlog does not announce newly registered loggers, so a listener polls at this interval.
constexpr std::chrono::milliseconds between_looks{100};
constexpr unsigned looks_between_checks = 10;

// The state that all listeners in a process share. A fork_guard protects all of it except the gate.
struct all_listeners {
  // While this gate is closed, listeners' threads do not use spdlog's registry of loggers. It is
  // closed during a fork, or the child could find the registry locked for ever. It is also closed
  // at exit, which destroys the registry.
  logchute::gate gate;
  changed_loggers changed;
  // `logchute level` reports how many processes listen, so only one listener of a process registers
  // in a queue. This holds the identity of each queue in which one has done so.
  std::set<std::uint64_t> counted_in;

  // The instance is never destroyed, since a static listener may still use it at exit. It is not
  // created by a local static's initialiser, because the compiler holds a lock while such an
  // initialiser runs. A child that was forked meanwhile would find that lock held for ever.
  static all_listeners& get() {
    static std::atomic<all_listeners*> only = nullptr;
    if (only != nullptr) return *only;
    const platform::fork_guard guard;
    if (only == nullptr) only = new all_listeners;
    return *only;
  }

  static void watch_forks_and_exit() {
    static std::atomic<bool> done = false;
    if (done.exchange(true)) return;
    platform::on_fork([] { get().gate.close(); }, [] { get().gate.open(); }, enter_child);
    std::atexit([] { get().gate.close(); });
  }

  // A forked child has no listener's thread that could end an override, so restore all levels now.
  static void enter_child() {
    get().gate.reset();
    get().changed.restore_all();
    get().counted_in.clear();
  }
};

}  // namespace

class level_watch::impl {
 public:
  impl(log_writer& writer, const logger_access& access) : writer_(writer), access_(access) {}

  ~impl() {
    if (thread_.joinable()) {
      {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
      }
      stop_.notify_one();
      thread_.join();
    }
    impose({});
    leave_slot();
  }

  void start() {
    // registered() creates spdlog's registry before our exit handler is registered. Cleanup at exit
    // runs in reverse order, so the handler stops the listeners before the registry is destroyed.
    access_.registered();
    all_listeners::watch_forks_and_exit();
    look();
    thread_ = platform::start_quiet_thread([this] { run(); });
  }

  [[nodiscard]] bool inherited() const { return forks_ != platform::forks.load(relaxed); }

 private:
  void run() {
    std::unique_lock lock(mutex_);
    for (auto pause = until_next_look(); !stop_.wait_for(lock, pause, [&] { return stopping_; });) {
      const bool looked = shared_.gate.pass([&] { look(); });
      pause = looked ? until_next_look() : std::chrono::milliseconds(1);
    }
  }

  [[nodiscard]] std::chrono::milliseconds until_next_look() const {
    const auto now = level_override::now();
    auto next = now + between_looks;
    for (const level_override& each : known_.overrides) next = std::min(next, each.until);
    return std::max(next, now + std::chrono::milliseconds(1)) - now;
  }

  void look() noexcept {
    try {
      follow_queue();
      if (table_->generation() != known_.generation) known_ = table_->read();
      drop_expired(known_.overrides, level_override::now());
      const bool matched = apply();
      take_slot();
      if (slot_ && !known_.too_new) table_->answer(*slot_, known_.generation, matched);
    } catch (const std::exception&) {
      return;  // out of memory or of locks, which must not end the application
    }
  }

  // The queue's file may have been deleted and replaced, even while the application logs nothing.
  void follow_queue() {
    if (++looks_ % looks_between_checks == 0) writer_.check_queue();
    const mapped_queue& queue = writer_.queue();
    if (queue.identity() == queue_identity_) return;
    leave_slot();
    table_.emplace(queue);
    queue_identity_ = queue.identity();
    known_ = {};
  }

  // Applies the overrides to the registered loggers. True if the newest override matches a logger.
  bool apply() {
    const level_overrides& all = known_.overrides;
    if (all.empty() && !imposing_) return false;
    std::vector<level_wish> wishes;
    bool matched = false;
    for (named_logger& each : access_.registered()) {
      const auto last = std::find_if(all.rbegin(), all.rend(), [&](const level_override& rule) {
        return matches_glob(rule.topic, each.name);
      });
      if (last == all.rend()) continue;
      matched = matched || last == all.rbegin();
      wishes.push_back({std::move(each.logger), static_cast<int>(last->value)});
    }
    impose(wishes);
    return matched;
  }

  void impose(const std::vector<level_wish>& wishes) {
    if (wishes.empty() && !imposing_) return;
    imposing_ = true;
    changed_loggers::borrowed outliving_the_guard;
    const platform::fork_guard guard;
    outliving_the_guard = shared_.changed.impose(this, access_, wishes);
    imposing_ = !wishes.empty();
  }

  // Only one of a process's listeners on a queue takes a slot, so that the application is counted
  // once.
  void take_slot() {
    if (answers_for_process_) return;
    const platform::fork_guard guard;
    answers_for_process_ = shared_.counted_in.insert(queue_identity_).second;
    if (answers_for_process_) slot_ = table_->take_slot();
  }

  void leave_slot() {
    const platform::fork_guard guard;
    slot_.reset();
    if (std::exchange(answers_for_process_, false)) shared_.counted_in.erase(queue_identity_);
  }

  all_listeners& shared_ = all_listeners::get();
  log_writer& writer_;
  const logger_access access_;
  const std::uint32_t forks_ = platform::forks.load(relaxed);

  std::optional<level_table> table_;
  std::uint64_t queue_identity_ = 0;
  unsigned looks_ = 0;
  level_table::contents known_;  // the overrides as last read, without the expired ones
  bool imposing_ = false;        // whether this listener may have overridden a logger's level
  // Whether this is the one listener of the process that may hold a slot in the queue.
  bool answers_for_process_ = false;
  std::optional<level_table::slot> slot_;

  std::mutex mutex_;
  std::condition_variable stop_;
  bool stopping_ = false;
  std::thread thread_;
};

level_watch::level_watch() noexcept = default;

level_watch::~level_watch() {
  // In a forked child, the listener's thread does not exist, and its mutex may be locked. So leak
  // `impl_` instead of destroying it.
  if (impl_ && impl_->inherited()) {
    [[maybe_unused]] const impl* abandoned = impl_.release();
  }
}

void level_watch::start(log_writer& writer, const logger_access& access) {
  // A program can start a second copy of itself as its collector. In that copy, a sink has no
  // queue.
  if (platform::is_collector_copy()) return;
  impl_ = std::make_unique<impl>(writer, access);
  impl_->start();
}

}  // namespace logchute::detail
