// The Linux way to map a queue. The mapping needs no descriptor, and the memory or disk space
// behind it can be returned to the system.
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "shared/platform/posix.h"
#include "shared/util/bytes.h"

namespace logchute::platform {
namespace {

// MADV_POPULATE_READ and MADV_POPULATE_WRITE (Linux 5.14), which older C libraries do not define.
constexpr int populate_read = 22;
constexpr int populate_write = 23;

// The part of the mapping that has no storage at first (the reserve) is made accessible in steps of
// this size.
constexpr std::uint64_t access_step = MiB;

std::uint32_t file_system_of(const file& open) {
  struct statfs system {};
  return ::fstatfs(descriptor(open), &system) == 0 ? static_cast<std::uint32_t>(system.f_type) : 0;
}

// Whether the application has called mlockall(MCL_FUTURE).
bool new_mappings_are_locked() {
  void* page = ::mmap(nullptr, page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return false;
  const bool locked = ::msync(page, page_size(), MS_INVALIDATE) != 0 && errno == EBUSY;
  ::munmap(page, page_size());
  return locked;
}

// Allocates the pages by making the kernel add 0 to a word in each. If there is no room, this
// returns false, whereas an ordinary store would raise SIGBUS.
bool touch_pages(char* first, std::size_t size) {
  for (char* page = first; page < first + size; page += page_size()) {
    std::uint32_t nobody = 0;
    if (::syscall(SYS_futex, &nobody, FUTEX_WAKE_OP_PRIVATE, 0, nullptr, page,
                  FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) < 0) {
      return false;
    }
  }
  return true;
}

}  // namespace

bool file::on_disk() const {
  const std::uint32_t type = file_system_of(*this);
  return type != TMPFS_MAGIC && type != RAMFS_MAGIC;
}

// On overlayfs, a mapping refers to the underlying file, so the mapping does not keep this file's
// locks alive. Only an open descriptor does.
bool file::locks_need_descriptor() const { return file_system_of(*this) == OVERLAYFS_SUPER_MAGIC; }

bool file::allocate(std::uint64_t size) {
  if (retry_interrupted(
          [&] { return ::fallocate(descriptor(*this), 0, 0, static_cast<off_t>(size)); }) == 0) {
    return true;
  }
  if (errno == ENOSPC || errno == EDQUOT || errno == ENOMEM) return false;
  return mapping(*this, size, 0).back(0, size, true);  // this file system has no fallocate
}

// After mlockall(MCL_FUTURE), a whole new mapping would count against `ulimit -l`. To avoid that,
// this maps one page, unlocks it, and then grows the mapping, which stays unlocked.
char* map_unlocked(const file& source, std::size_t size) {
  const bool grow = new_mappings_are_locked();
  void* start =
      ::mmap(nullptr, grow ? page_size() : size, PROT_NONE, MAP_SHARED, descriptor(source), 0);
  if (start == MAP_FAILED) fail("cannot map the queue");
  if (!grow) return static_cast<char*>(start);

  ::munlock(start, page_size());
  void* grown = ::mremap(start, page_size(), size, MREMAP_MAYMOVE);
  if (grown != MAP_FAILED) return static_cast<char*>(grown);
  const int code = errno;
  ::munmap(start, page_size());
  fail("cannot map the queue", code);
}

// The reserve, which is the part from offset `backed` on, has no storage at first. It stays
// PROT_NONE until it is used, because mlockall() allocates every accessible page.
mapping::mapping(const file& source, std::uint64_t size, std::uint64_t backed)
    : size_(static_cast<std::size_t>(size)),
      accessible_(static_cast<std::size_t>(round_up(backed, page_size()))) {
  if (size > SIZE_MAX / 2) fail("the queue is too large for this process", ENOMEM);
  data_ = map_unlocked(source, size_);
  if (::mprotect(data_, accessible_, PROT_READ | PROT_WRITE) != 0) {
    const int code = errno;
    ::munmap(data_, size_);
    fail("cannot map the queue", code);
  }
  // If the application locks its memory, lock the accessible part of the queue too, unless that
  // part would count against `ulimit -l`.
  if (rlimit most{}; new_mappings_are_locked() && ::getrlimit(RLIMIT_MEMLOCK, &most) == 0 &&
                     (most.rlim_cur == RLIM_INFINITY || ::geteuid() == 0)) {
    ::mlock(data_, accessible_);
  }
  // Keep the queue out of core dumps, since it holds other processes' records.
  ::madvise(data_, size_, MADV_DONTDUMP);
  hide_from_thread_sanitizer(data_, size_);
}

mapping::~mapping() { ::munmap(data_, size_); }

bool mapping::make_accessible(std::uint64_t end) const {
  std::size_t from = accessible_.load(std::memory_order_acquire);
  if (end <= from) return true;
  const auto to =
      static_cast<std::size_t>(std::min<std::uint64_t>(round_up(end, access_step), size_));
  if (::mprotect(data_ + from, to - from, PROT_READ | PROT_WRITE) != 0) return false;
  while (from < to && !accessible_.compare_exchange_weak(from, to, std::memory_order_acq_rel)) {
  }
  return true;
}

bool mapping::back(std::uint64_t offset, std::uint64_t size, bool for_writing) const {
  if (!make_accessible(offset + size)) return false;
  char* first = data_ + offset / page_size() * page_size();
  const auto length = static_cast<std::size_t>(data_ + offset + size - first);
  const int advice = for_writing ? populate_write : populate_read;
  if (retry_interrupted([&] { return ::madvise(first, length, advice); }) == 0) return true;
  return errno == EINVAL && touch_pages(first, length);
}

void mapping::give_back(std::uint64_t offset, std::uint64_t size) const {
  const std::uint64_t first = round_up(offset, page_size());
  const std::uint64_t end = (offset + size) / page_size() * page_size();
  if (first >= end || !make_accessible(end)) return;
  const auto length = static_cast<std::size_t>(end - first);
  if (::madvise(data_ + first, length, MADV_REMOVE) != 0 && errno == EINVAL) {
    ::munlock(data_ + first, length);  // MADV_REMOVE refuses locked memory
    ::madvise(data_ + first, length, MADV_REMOVE);
  }
}

bool mapping::can_give_back() { return true; }

}  // namespace logchute::platform
