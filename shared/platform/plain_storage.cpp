// Maps a queue with portable POSIX calls only. macOS uses this file, and so can tests on Linux.
#include <sys/mman.h>

#include "shared/platform/lasting_storage.h"
#include "shared/platform/posix.h"

namespace logchute::platform {

bool file::locks_need_descriptor() const { return true; }

char* map_unlocked(const file& source, std::size_t size) {
  void* start = ::mmap(nullptr, size, PROT_NONE, MAP_SHARED, descriptor(source), 0);
  if (start == MAP_FAILED) fail("cannot map the queue");
  return static_cast<char*>(start);
}

// Allocates storage for the pages, by marking them as changed and writing them to the file. macOS's
// F_PREALLOCATE cannot do this: it adds storage at the end of a file, not to the unallocated ranges
// within it.
bool settle_pages(char* first, std::size_t size) {
  dirty_pages(first, size);
  return retry_interrupted([&] { return ::msync(first, size, MS_SYNC); }) == 0;
}

mapping::mapping(const file& source, std::uint64_t size, std::uint64_t)
    : size_(size), accessible_(size), settled_(storage_steps(size)) {
  data_ = map_unlocked(source, size_);
  ::mprotect(data_, size_, PROT_READ | PROT_WRITE);
}

mapping::~mapping() { ::munmap(data_, size_); }

}  // namespace logchute::platform
