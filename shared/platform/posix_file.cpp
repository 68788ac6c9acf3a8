// Implements the files of platform.h on Linux and macOS.
#include <fcntl.h>
#include <grp.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <system_error>

#include "logchute/queue.h"
#include "shared/platform/posix.h"
#include "shared/platform/refusals.h"
#include "shared/util/errno_keeper.h"

namespace logchute::platform {
namespace {

// Calls open(), and makes sure that the new descriptor is not 0, 1 or 2. An application that has
// closed a standard stream may still print to it, which would damage our file. So those numbers are
// filled with read-only descriptors during the call.
template <class Open>
int above_standard_streams(Open open) {
  std::array<int, 4> to_close{-1, -1, -1, -1};
  for (int standard = 0; standard < 3; ++standard) {
    if (::fcntl(standard, F_GETFD) < 0) to_close[standard] = ::open("/", O_RDONLY | O_CLOEXEC);
  }
  int opened = open();
  if (opened >= 0 && opened < 3) {  // another thread has just closed a standard stream
    to_close.back() = opened;
    opened = ::fcntl(opened, F_DUPFD_CLOEXEC, 3);
  }
  const errno_keeper keeper;
  for (const int fd : to_close) {
    if (fd >= 0) ::close(fd);
  }
  return opened;
}

// O_NONBLOCK, so that a FIFO left at the path cannot hang the caller.
int open_existing(const std::string& path) {
  return above_standard_streams([&] {
    return retry_interrupted([&] {
      return ::open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    });
  });
}

struct stat status_of(const file& open) {
  struct stat status {};
  if (::fstat(descriptor(open), &status) != 0) fail("cannot inspect the queue's file");
  return status;
}

}  // namespace

void fail(const std::string& what, int code) {
  throw error(what + ": " + std::generic_category().message(code));
}

gid_t group_id(const std::string& name) {
  group entry{};
  group* found = nullptr;
  std::string scratch(4096, '\0');
  while (::getgrnam_r(name.c_str(), &entry, scratch.data(), scratch.size(), &found) == ERANGE) {
    scratch.resize(2 * scratch.size());
  }
  if (found != nullptr) return found->gr_gid;

  gid_t number = 0;
  const char* end = name.data() + name.size();
  if (const auto [stop, failed] = std::from_chars(name.data(), end, number);
      stop != end || failed != std::errc()) {
    throw error("there is no group \"" + name + "\"; give the name or number of one that exists");
  }
  return number;
}

std::optional<file> file::open(const std::string& path) {
  if (const int fd = open_existing(path); fd >= 0) return file(fd);
  const int code = errno;
  if (code == ENOENT) return {};
  if (struct stat status{}; ::lstat(path.c_str(), &status) == 0) {
    if (S_ISLNK(status.st_mode)) refuse_link(path);
    if (code == EACCES && status.st_uid != ::geteuid()) {
      refuse_stranger(path, std::to_string(status.st_uid));
    }
  }
  fail("cannot open " + path, code);
}

std::optional<file> file::reopen(const std::string& path, file_id expected) {
  file again(open_existing(path));
  if (again.handle_ < 0 || again.id() != expected) return {};
  return again;
}

file file::draft(const std::string& path, const std::string& group) {
  std::string name = path + std::string(draft_suffix) + "XXXXXX";
  file made(above_standard_streams([&] { return ::mkostemp(name.data(), O_CLOEXEC); }));
  if (made.handle_ < 0) fail("cannot create " + path);
  made.draft_path_ = name;
  if (!group.empty() && ::fchown(descriptor(made), static_cast<uid_t>(-1), group_id(group)) != 0) {
    fail("cannot give " + path + " to group " + group + ", which this user must be a member of");
  }
  if (::fchmod(descriptor(made), group.empty() ? 0600 : 0660) != 0) fail("cannot protect " + path);
  return made;
}

bool file::publish(const std::string& path) {
  if (::link(draft_path_.c_str(), path.c_str()) == 0) return true;
  // ENOENT means that our temporary file (the draft) is gone: another process created the queue
  // first, and that queue's reader deleted the draft as a leftover.
  if (errno == EEXIST || errno == ENOENT) return false;
  fail("cannot create " + path);
}

file::~file() {
  if (!draft_path_.empty()) ::unlink(draft_path_.c_str());
  if (handle_ >= 0) ::close(descriptor(*this));
}

void file::check_private(const std::string& path, const std::string& group) const {
  const struct stat status = status_of(*this);
  if (!S_ISREG(status.st_mode)) refuse_irregular(path);
  const bool in_group =
      !group.empty() && status.st_gid == group_id(group) && (status.st_mode & S_IWGRP) != 0;
  if (status.st_uid != ::geteuid() && !in_group) {
    refuse_stranger(path, std::to_string(status.st_uid));
  }
  if ((status.st_mode & S_IRWXO) != 0) {
    throw error(path + " is open to all users; if it is a queue that you trust, chmod o-rwx it");
  }
  if (!group.empty() && !in_group) {
    throw error(path + " was made without access for group " + group +
                "; chgrp and chmod 660 it, or remove it and start again");
  }
}

file_id file::id() const { return id_of(status_of(*this)); }

std::uint64_t file::size() const { return static_cast<std::uint64_t>(status_of(*this).st_size); }

std::uint64_t file::storage() const {
  return static_cast<std::uint64_t>(status_of(*this).st_blocks) * 512;
}

bool file::resize(std::uint64_t size) {
  // Above RLIMIT_FSIZE, the kernel would kill the application with SIGXFSZ.
  if (rlimit limit{}; ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) return false;
  return retry_interrupted(
             [&] { return ::ftruncate(descriptor(*this), static_cast<off_t>(size)); }) == 0;
}

bool file::read_start(void* into, std::size_t size) const {
  return retry_interrupted([&] { return ::pread(descriptor(*this), into, size, 0); }) ==
         static_cast<ssize_t>(size);
}

bool file::write_start(const void* from, std::size_t size) {
  return retry_interrupted([&] { return ::pwrite(descriptor(*this), from, size, 0); }) ==
         static_cast<ssize_t>(size);
}

void file::sync() { ::fsync(descriptor(*this)); }

std::optional<file_id> identify(const std::string& path) {
  struct stat status {};
  if (::lstat(path.c_str(), &status) != 0) return {};
  return id_of(status);
}

void remove_file(const std::string& path) {
  if (::unlink(path.c_str()) != 0 && errno != ENOENT) fail("cannot delete " + path);
}

bool has_path_separator(std::string_view name) { return name.find('/') != std::string_view::npos; }

}  // namespace logchute::platform
