// The process tree on Linux: read from /proc, with inotify to notice other users' new queues.
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <future>
#include <sstream>
#include <thread>

#include "collector/platform/mutex.h"
#include "collector/platform/posix_helpers.h"
#include "collector/platform/process_tree.h"
#include "shared/platform/posix.h"
#include "shared/util/number.h"
#include "shared/util/paths.h"

namespace logchute::platform {
namespace {

// Process ids are kept as strings from /proc, because /proc may belong to another pid namespace.
std::vector<std::string> children_of(const std::string& process) {
  std::vector<std::string> children;
  each_in_folder("/proc/" + process + "/task", [&](const std::string& thread) {
    std::ifstream list(thread + "/children");
    for (std::string child; list >> child;) children.push_back(child);
  });
  return children;
}

std::optional<user_id> effective_user_of(const std::string& process) {
  std::ifstream status("/proc/" + process + "/status");
  for (std::string line; std::getline(status, line);) {
    user_id real = 0;
    user_id effective = 0;
    if (line.starts_with("Uid:") && std::istringstream(line.substr(4)) >> real >> effective) {
      return effective;
    }
  }
  return {};
}

// Matches other users' paths for the same queue name. Each is start_ + the user's id + end_.
class queue_path_pattern {
 public:
  explicit queue_path_pattern(const std::string& own_path) {
    const std::string prefix = queue_path_prefix();
    start_ = prefix.substr(0, prefix.rfind(std::to_string(::geteuid())));
    if (own_path.starts_with(prefix)) end_ = own_path.substr(prefix.size() - 1);
  }

  [[nodiscard]] std::string folder() const { return start_.substr(0, start_.rfind('/') + 1); }

  // The user whose queue is at `path`, unless that is this user or the path does not match.
  [[nodiscard]] std::optional<user_id> other_user_of(std::string_view path) const {
    if (end_.empty() || !path.starts_with(start_)) return {};
    path.remove_prefix(start_.size());
    if (!path.ends_with(end_)) return {};
    const auto user = to_number<user_id>(path.substr(0, path.size() - end_.size()));
    return user != ::geteuid() ? user : std::nullopt;
  }

 private:
  std::string start_;
  std::string end_;
};

}  // namespace

struct process_tree::impl {
  // A shell that ends with `exec logchute run` may leave us children that we did not start.
  const std::vector<std::string> earlier_children = children_of("self");
  platform::mutex mutex;
  std::set<user_id> users_seen ABSL_GUARDED_BY(mutex);
  // Only root can read other users' queues, so only root watches for them.
  unique_descriptor events{::geteuid() == 0 ? ::inotify_init1(IN_CLOEXEC) : -1};
  int folder_watch = -1;
  std::thread watcher;

  [[nodiscard]] std::vector<std::string> roots() const {
    std::vector<std::string> children = children_of("self");
    std::erase_if(children, [&](const std::string& child) {
      return std::ranges::count(earlier_children, child) != 0;
    });
    return children;
  }

  bool has_run_as(user_id user) {
    const mutex_lock lock(mutex);
    for (std::vector<std::string> left = roots(); !left.empty() && !users_seen.contains(user);) {
      const std::string process = std::move(left.back());
      left.pop_back();
      if (const auto found = effective_user_of(process)) users_seen.insert(*found);
      std::ranges::move(children_of(process), std::back_inserter(left));
    }
    return users_seen.contains(user);
  }

  void watch(const queue_path_pattern& pattern) {
    // Raise this thread's priority, since the queue's creator may exit within milliseconds.
    ::setpriority(PRIO_PROCESS, 0, -20);
    for (std::array<char, 4096> bytes{};;) {
      const ssize_t size = ::read(events.get(), bytes.data(), bytes.size());
      inotify_event event{};
      for (ssize_t at = 0; at < size; at += static_cast<ssize_t>(sizeof event + event.len)) {
        std::memcpy(&event, bytes.data() + at, sizeof event);
        if ((event.mask & IN_IGNORED) != 0) return;  // the destructor has removed the watch
        if (event.len == 0) continue;
        const std::string path = pattern.folder() + (bytes.data() + at + sizeof event);
        const auto user = pattern.other_user_of(path.substr(0, path.rfind(draft_suffix)));
        if (user && has_run_as(*user)) ::raise(SIGCHLD);  // wakes next_request()
      }
    }
  }
};

process_tree::process_tree(const std::string& queue_path) : impl_(std::make_unique<impl>()) {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const queue_path_pattern pattern(queue_path);
  impl_->folder_watch =
      ::inotify_add_watch(impl_->events.get(), pattern.folder().c_str(), IN_CREATE);
  // Without inotify, has_run_as() still checks the tree each time it is called.
  if (impl_->folder_watch >= 0) impl_->watcher = std::thread(&impl::watch, impl_.get(), pattern);
}

process_tree::~process_tree() {
  if (!impl_->watcher.joinable()) return;
  ::inotify_rm_watch(impl_->events.get(), impl_->folder_watch);
  impl_->watcher.join();
}

bool process_tree::empty() const { return impl_->roots().empty(); }

bool process_tree::has_run_as(user_id user) const { return impl_->has_run_as(user); }

std::set<user_id> other_users_with_queue(const std::string& queue_path) {
  const queue_path_pattern pattern(queue_path);
  std::set<user_id> users;
  each_in_folder(pattern.folder(), [&](const std::string& path) {
    if (const auto user = pattern.other_user_of(path)) users.insert(*user);
  });
  return users;
}

void run_as_user(user_id user, const std::function<void()>& work) {
#ifdef SYS_setresuid32
  constexpr long set_users = SYS_setresuid32;
#else
  constexpr long set_users = SYS_setresuid;
#endif
  const int dumpable = ::prctl(PR_GET_DUMPABLE);  // a change of user clears this flag
  std::packaged_task<void()> task([&] {
    // The system call changes only this thread. The C library's function would change all threads.
    if (::syscall(set_users, -1L, user, -1L) != 0) fail("cannot act as that user");
    work();
  });
  std::thread(std::ref(task)).join();
  ::prctl(PR_SET_DUMPABLE, dumpable);
  task.get_future().get();
}

}  // namespace logchute::platform
