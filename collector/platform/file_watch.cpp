// Watches a file with inotify on Linux. On other systems, wait() only sleeps.
#include "collector/platform/file_watch.h"

#ifdef __linux__
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>

#include "collector/platform/posix_helpers.h"
#include "shared/platform/posix.h"
#else
#include <future>
#endif

namespace logchute::platform {

#ifdef __linux__

struct file_watch::impl {
  unique_descriptor cancelled{::eventfd(0, EFD_CLOEXEC)};
  // This can fail, since each user may have only a few inotify instances. wait() then only sleeps.
  unique_descriptor events{::inotify_init1(IN_CLOEXEC | IN_NONBLOCK)};
};

file_watch::file_watch(const std::string& path) : impl_(std::make_unique<impl>()) {
  if (impl_->cancelled.get() < 0) fail("cannot watch " + path);
  // Deleting a file changes its link count, which inotify reports as IN_ATTRIB.
  ::inotify_add_watch(impl_->events.get(), path.c_str(), IN_ATTRIB | IN_MOVE_SELF | IN_CLOSE_WRITE);
}

bool file_watch::wait(std::chrono::milliseconds timeout) {
  pollfd both[] = {{impl_->cancelled.get(), POLLIN}, {impl_->events.get(), POLLIN}};
  ::poll(both, 2, static_cast<int>(timeout.count()));
  for (char events[1024]; both[1].revents != 0 && ::read(both[1].fd, events, sizeof events) > 0;) {
  }
  return both[0].revents == 0;
}

void file_watch::cancel() { ::eventfd_write(impl_->cancelled.get(), 1); }

#else

struct file_watch::impl {
  std::promise<void> cancel;
  std::future<void> cancelled = cancel.get_future();
};

file_watch::file_watch(const std::string&) : impl_(std::make_unique<impl>()) {}

bool file_watch::wait(std::chrono::milliseconds timeout) {
  return impl_->cancelled.wait_for(timeout) == std::future_status::timeout;
}

void file_watch::cancel() { impl_->cancel.set_value(); }

#endif

file_watch::~file_watch() = default;

}  // namespace logchute::platform
