// What Debian 12's compiler and static libraries use of glibc, and glibc 2.28 lacks. Only the
// portable programs link this file. Where it matters, they still call the function of a newer
// glibc.
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <span>

namespace {

// These are null if the system's glibc is too old.
template <typename Function>
Function* from_glibc(const char* name) noexcept {
  return reinterpret_cast<Function*>(::dlsym(RTLD_DEFAULT, name));
}
const auto glibc_clockwait =
    from_glibc<int(pthread_cond_t*, pthread_mutex_t*, clockid_t, const timespec*)>(
        "pthread_cond_clockwait");
const auto glibc_find_object = from_glibc<int(void*, dl_find_object*)>("_dl_find_object");

std::chrono::nanoseconds time_left(clockid_t clock, const timespec& deadline) {
  timespec now{};
  ::clock_gettime(clock, &now);
  return std::chrono::seconds(deadline.tv_sec - now.tv_sec) +
         std::chrono::nanoseconds(deadline.tv_nsec - now.tv_nsec);
}

struct unwind_table_search {
  std::uintptr_t address;
  std::uintptr_t table = 0;
};

int search_object(dl_phdr_info* object, std::size_t /*size*/, void* argument) {
  auto& search = *static_cast<unwind_table_search*>(argument);
  bool holds_address = false;
  search.table = 0;
  for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    const std::uintptr_t start = object->dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD) holds_address |= search.address - start < segment.p_memsz;
    if (segment.p_type == PT_GNU_EH_FRAME) search.table = start;
  }
  return holds_address ? 1 : 0;
}

}  // namespace

// NOLINTBEGIN: glibc chose these names.
extern "C" {

// Hidden, so that other libraries in the process go on using glibc's own.
asm(".hidden __libc_single_threaded, arc4random, pthread_cond_clockwait, _dl_find_object");

// 0 means that there may be several threads, which is always safe to assume.
char __libc_single_threaded = 0;

std::uint32_t arc4random() noexcept {
  std::uint32_t value = 0;
  if (::getentropy(&value, sizeof value) != 0) std::abort();
  return value;
}

// Before glibc 2.30, a wait can only end at a time of the system clock. The C++ library does the
// same when it is built for such a glibc.
int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const timespec* deadline) {
  if (glibc_clockwait != nullptr) return glibc_clockwait(condition, mutex, clock, deadline);

  using namespace std::chrono;
  const nanoseconds left = time_left(clock, *deadline);
  const nanoseconds now = system_clock::now().time_since_epoch();
  const nanoseconds end = now + std::clamp(left, nanoseconds(0), nanoseconds::max() - now);
  const timespec system_deadline{floor<seconds>(end).count(), (end % seconds(1)).count()};
  return ::pthread_cond_timedwait(condition, mutex, &system_deadline);
}

// An exception calls this to find the unwind table for an address. It reads no other field.
int _dl_find_object(void* address, dl_find_object* result) noexcept {
  if (glibc_find_object != nullptr) return glibc_find_object(address, result);

  unwind_table_search search{reinterpret_cast<std::uintptr_t>(address)};
  if (::dl_iterate_phdr(search_object, &search) == 0) return -1;
  *result = {};
  result->dlfo_eh_frame = reinterpret_cast<void*>(search.table);
  return 0;
}

}  // extern "C"
// NOLINTEND
