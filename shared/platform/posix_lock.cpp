// Implements byte_lock on Linux and macOS. A lock belongs to an open file, and lasts as long as
// something keeps that file open. A mapped page does that on systems where a mapping keeps locks
// alive. Elsewhere, a descriptor does.
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <utility>

#include "shared/platform/posix.h"

namespace logchute::platform {
namespace {

struct flock range(std::uint64_t first, std::uint64_t count, short type) {
  struct flock lock {};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = static_cast<off_t>(first);
  lock.l_len = static_cast<off_t>(count);
  return lock;
}

// Keeps a file open through a mapped page, which survives when a daemon closes all its descriptors.
class kept_page {
 public:
  kept_page(const file& through, bool inherited)
      : page_(map_unlocked(through, page_size())), inherited_(inherited) {
#ifdef MADV_DONTFORK
    if (!inherited) ::madvise(page_, page_size(), MADV_DONTFORK);
#endif
  }
  kept_page(const kept_page&) = delete;
  kept_page& operator=(const kept_page&) = delete;
  ~kept_page() {
    // Unless the page is inherited, a forked child may not have it, and may use its address for
    // something else by now. So such a child must not unmap it.
    if (inherited_ || forks_then_ == forks.load(std::memory_order_relaxed)) {
      ::munmap(page_, page_size());
    }
  }

 private:
  void* page_;
  bool inherited_;
  std::uint32_t forks_then_ = forks.load(std::memory_order_relaxed);
};

// Keeps a file open through a descriptor. A forked child closes its copy, unless `inherited`.
class kept_descriptor {
 public:
  kept_descriptor(const file& through, bool inherited)
      : id_(through.id()),
        // Use a number above the standard streams, because a daemon replaces those.
        descriptor_(::fcntl(descriptor(through), F_DUPFD_CLOEXEC, 3)),
        inherited_(inherited) {
    if (descriptor_ < 0) fail("cannot keep the queue's lock");
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    ::pthread_once(&once, [] { ::pthread_atfork(nullptr, nullptr, enter_child); });
    const fork_guard guard;
    next_ = std::exchange(all, this);
  }
  kept_descriptor(const kept_descriptor&) = delete;
  kept_descriptor& operator=(const kept_descriptor&) = delete;
  ~kept_descriptor() {
    const fork_guard guard;
    kept_descriptor** link = &all;
    while (*link != this) link = &(*link)->next_;
    *link = next_;
    close();
  }

 private:
  // A daemon may have closed the descriptor, and its number may belong to another file by now.
  void close() {
    if (struct stat status{}; ::fstat(descriptor_, &status) == 0 && id_of(status) == id_) {
      ::close(descriptor_);
    }
    descriptor_ = -1;
  }

  static void enter_child() {
    for (kept_descriptor* each = all; each != nullptr; each = each->next_) {
      if (!each->inherited_) each->close();
    }
  }

  // A list of all instances; a fork_guard protects it.
  static inline kept_descriptor* all = nullptr;
  kept_descriptor* next_;
  file_id id_;
  int descriptor_;
  bool inherited_;
};

}  // namespace

bool file::locked(std::uint64_t first, std::uint64_t count) const {
  struct flock lock = range(first, count, F_WRLCK);
  return ::fcntl(descriptor(*this), F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

bool lock_range(const file& open, std::uint64_t first, std::uint64_t count, bool shared) {
  struct flock lock = range(first, count, shared ? F_RDLCK : F_WRLCK);
  if (::fcntl(descriptor(open), F_OFD_SETLK, &lock) == 0) return true;
  if (errno == EAGAIN || errno == EACCES) return false;
  fail("cannot lock the queue's file; it must be on a local file system");
}

struct byte_lock::holder {
  std::optional<kept_page> by_page;
  std::optional<kept_descriptor> by_descriptor;
};

std::optional<byte_lock> byte_lock::acquire(file through, std::uint64_t first, std::uint64_t count,
                                            kind how, bool keep_descriptor) {
  const bool shared = how == kind::shared || how == kind::shared_inherited;
  const bool inherited = how == kind::inherited || how == kind::shared_inherited;
  if (!lock_range(through, first, count, shared)) return {};
  auto held = std::make_unique<holder>();
  if (keep_descriptor) {
    held->by_descriptor.emplace(through, inherited);
  } else {
    held->by_page.emplace(through, inherited);
  }
  return byte_lock(std::move(held));
}

byte_lock::byte_lock(std::unique_ptr<holder> held) : held_(std::move(held)) {}
byte_lock::byte_lock(byte_lock&&) noexcept = default;
byte_lock& byte_lock::operator=(byte_lock&&) noexcept = default;
byte_lock::~byte_lock() = default;

}  // namespace logchute::platform
