// Appending to files and pipes, and syncing to disk, on POSIX systems.
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <unistd.h>
#ifdef __linux__
#include <linux/magic.h>
#include <sys/vfs.h>
#endif

#include <climits>

#include "collector/platform/output_file.h"
#include "collector/platform/posix_helpers.h"
#include "shared/platform/posix.h"
#include "shared/util/bytes.h"

namespace logchute::platform {
namespace {

file_state state_of(const struct stat& status) {
  return {id_of(status), static_cast<std::uint64_t>(status.st_size), S_ISREG(status.st_mode)};
}

int open_for_append(const std::string& path) {
  // Open a FIFO only for writing. With read access, we could not detect that its reader has gone.
  const auto existing = inspect(path);
  const int access = !existing || existing->regular ? O_RDWR : O_WRONLY;
  const int fd = retry_interrupted([&] {
    return ::open(path.c_str(), access | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK | O_NOCTTY,
                  0666);
  });
  if (fd >= 0) return fd;
  if (errno == ENXIO) throw no_listener("nobody is reading " + path);
  fail("cannot open " + path);
}

int sync_to_disk(int descriptor) {
#ifdef F_FULLFSYNC
  // On macOS, fsync() leaves the bytes in the drive's cache. Not every file system has F_FULLFSYNC.
  if (::fcntl(descriptor, F_FULLFSYNC) == 0) return 0;
  if (errno == EIO || errno == ENOSPC || errno == EDQUOT) return -1;
#endif
  return ::fsync(descriptor);
}

}  // namespace

void sync_folder(const std::string& path) {
  const unique_descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder.get() < 0) fail("cannot open " + path);
  // EINVAL means that this system cannot sync a folder.
  if (sync_to_disk(folder.get()) != 0 && errno != EINVAL) fail("cannot sync " + path);
}

std::optional<file_state> inspect(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return {};
  return state_of(status);
}

output_file::output_file(const std::string& path, const std::string& if_locked)
    : output_file(path, open_for_append(path)) {
  if (state().regular && ::flock(static_cast<int>(handle_), LOCK_EX | LOCK_NB) != 0 &&
      errno == EWOULDBLOCK) {
    throw file_in_use(if_locked);
  }
#ifdef __linux__
  // ext4 allocates page by page, so allocating in advance makes a large write about 25% faster. The
  // gain on other file systems is not known, and on btrfs it would disable compression.
  struct statfs system {};
  allocate_first_ = state().regular && ::fstatfs(static_cast<int>(handle_), &system) == 0 &&
                    system.f_type == EXT4_SUPER_MAGIC;
#endif
}

output_file output_file::standard_stream(int number, const std::string& name) {
  const int copy = ::fcntl(number, F_DUPFD_CLOEXEC, 3);
  if (copy < 0) fail("cannot use " + name);
  return {name, copy};
}

output_file::~output_file() = default;

file_state input_file::state() const {
  struct stat status {};
  if (::fstat(static_cast<int>(handle_), &status) != 0) fail("cannot inspect " + name_);
  return state_of(status);
}

void output_file::append(std::string_view bytes) {
  const auto fd = static_cast<int>(handle_);
#ifdef __linux__
  // A failure of fallocate() is ignored, because the write then reports it.
  if (allocate_first_ && bytes.size() >= 128 * KiB) {
    ::fallocate(fd, FALLOC_FL_KEEP_SIZE, static_cast<off_t>(state().size), std::ssize(bytes));
  }
#endif
  while (!bytes.empty()) {
    if (const ssize_t written = ::write(fd, bytes.data(), bytes.size()); written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd room{fd, POLLOUT, 0};
      // The wait has a timeout, because macOS does not report that a FIFO's reader has gone.
      ::poll(&room, 1, 100);
    } else if (errno == EPIPE) {
      throw no_listener("nobody is reading " + name_);
    } else if (errno != EINTR) {
      fail("cannot write to " + name_);
    }
  }
}

std::size_t output_file::atomic_size() const {
  struct stat status {};
  return ::fstat(static_cast<int>(handle_), &status) == 0 && S_ISFIFO(status.st_mode) ? PIPE_BUF
                                                                                      : 0;
}

void output_file::sync() {
  if (sync_to_disk(static_cast<int>(handle_)) != 0) fail("cannot sync " + name_);
}

}  // namespace logchute::platform
