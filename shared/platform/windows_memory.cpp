// Implements the mapping and wakeup_event of platform.h on Windows.
#include <algorithm>

#include "shared/platform/lasting_storage.h"
#include "shared/platform/win32.h"

namespace logchute::platform {
namespace {

// Makes the kernel load the pages. Returns false where a read would raise EXCEPTION_IN_PAGE_ERROR.
bool page_in(char* first, std::size_t size) {
  constexpr std::size_t most = 64 * KiB;  // a process may lock only a few pages at once
  for (std::size_t at = 0; at < size; at += most) {
    const std::size_t length = std::min(most, size - at);
    if (::VirtualLock(first + at, length)) {
      ::VirtualUnlock(first + at, length);
    } else if (const DWORD code = ::GetLastError();
               code != ERROR_WORKING_SET_QUOTA && code != ERROR_ACCESS_DENIED) {
      return false;  // the two errors above only mean that no more pages may be locked
    }
  }
  return true;
}

}  // namespace

bool settle_pages(char* first, std::size_t size) {
  const last_error_keeper keeper;
  if (!page_in(first, size)) return false;
  dirty_pages(first, size);
  // A lock violation means that the system is writing some of the pages out itself.
  return ::FlushViewOfFile(first, size) || ::GetLastError() == ERROR_LOCK_VIOLATION;
}

// All views of one local file show the same bytes. So the file mapping object needs no global name.
// Creating such a name would require a privilege.
mapping::mapping(const file& source, std::uint64_t size, std::uint64_t)
    : size_(static_cast<std::size_t>(size)), accessible_(size_), settled_(storage_steps(size)) {
  if (size > SIZE_MAX / 2) fail("cannot map the queue", {}, ERROR_NOT_ENOUGH_MEMORY);
  const unique_handle section =
      own(::CreateFileMappingW(handle_of(source), nullptr, PAGE_READWRITE, 0, 0, nullptr));
  if (!section) fail("cannot map the queue");
  data_ = static_cast<char*>(::MapViewOfFile(section.get(), FILE_MAP_WRITE, 0, 0, size_));
  if (data_ == nullptr) fail("cannot map the queue");
}

mapping::~mapping() { ::UnmapViewOfFile(data_); }

// WaitOnAddress works only within one process, so this uses a named event. The event is global,
// since a service and a desktop program are in different sessions. Any user may set it or wait for
// it. That is safe, because it carries no data, and the reader's waits have a timeout.
wakeup_event::wakeup_event(std::atomic<std::uint32_t>& word, std::uint64_t queue_identity)
    : word_(word) {
  constexpr DWORD set_and_wait = EVENT_MODIFY_STATE | SYNCHRONIZE;
  static_assert(set_and_wait == 0x100002);
  access_rules rules(L"D:(A;;0x100002;;;AU)");
  const std::wstring name = L"Global\\logchute-" + std::to_wstring(queue_identity);
  handle_ = as_number(::CreateEventExW(rules.attributes(), name.c_str(), 0, set_and_wait));
}

wakeup_event::~wakeup_event() {
  if (handle_ != 0) ::CloseHandle(as_handle(handle_));
}

void wakeup_event::notify() const {
  const last_error_keeper keeper;
  word_.fetch_add(1, std::memory_order_release);
  if (handle_ != 0) ::SetEvent(as_handle(handle_));
}

// If notify() runs between the load of `word_` and the wait, the event stays set. The wait then
// returns at once, so no notification is missed.
void wakeup_event::wait(std::uint32_t seen, std::chrono::nanoseconds timeout) const {
  if (word_.load(std::memory_order_relaxed) != seen) return;
  const DWORD bounded = to_timeout(timeout);
  if (handle_ != 0) {
    ::WaitForSingleObject(as_handle(handle_), bounded);
  } else {
    ::Sleep(std::min<DWORD>(bounded, 10));  // there is no event, because a sandbox has denied it
  }
}

}  // namespace logchute::platform
