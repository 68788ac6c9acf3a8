// Implements byte_lock on Windows, where the only way to test a lock is to try to take it. To tell
// a test from a real lock, a test is always shared and a real lock is always exclusive. To still
// offer shared locks, each of the caller's bytes stands for a row of 256 real bytes. An exclusive
// lock takes the whole row, and each holder of a shared lock takes one byte of the row.
#include <chrono>

#include "shared/platform/win32.h"

namespace logchute::platform {
namespace {

constexpr std::uint64_t row = 256;
// How long to wait for another process's test of a lock. A test takes microseconds, unless that
// process is suspended.
constexpr std::chrono::seconds longest_wait_for_test{1};

struct range {
  std::uint64_t first;
  std::uint64_t count;

  bool lock(const file& open, DWORD flags) const {
    OVERLAPPED start = at_offset(first);
    return ::LockFileEx(handle_of(open), flags | LOCKFILE_FAIL_IMMEDIATELY, 0, low_half(count),
                        high_half(count), &start) != 0;
  }

  void unlock(const file& open) const {
    OVERLAPPED start = at_offset(first);
    ::UnlockFileEx(handle_of(open), 0, low_half(count), high_half(count), &start);
  }

  [[nodiscard]] bool held(const file& open) const {
    if (!lock(open, 0)) return true;
    unlock(open);
    return false;
  }

  [[nodiscard]] bool take(const file& open) const {
    const auto give_up = std::chrono::steady_clock::now() + longest_wait_for_test;
    while (!lock(open, LOCKFILE_EXCLUSIVE_LOCK)) {
      if (::GetLastError() != ERROR_LOCK_VIOLATION) {
        fail("cannot lock the queue's file; it must be on a local file system");
      }
      if (held(open) || std::chrono::steady_clock::now() > give_up) return false;
      ::SwitchToThread();
    }
    return true;
  }
};

}  // namespace

bool file::locked(std::uint64_t first, std::uint64_t count) const {
  const last_error_keeper keeper;
  return range{first * row, count * row}.held(*this);
}

// Returns whether the application could release our locks by closing all its descriptors, as POSIX
// daemons do. A Windows lock needs an open handle too, but Windows applications do not close
// handles that they did not open.
bool file::locks_need_descriptor() const { return false; }

struct byte_lock::holder {
  file through;
  range bytes;

  // Closing the file would release the lock too, but Windows does not promise when.
  ~holder() { bytes.unlock(through); }
};

std::optional<byte_lock> byte_lock::acquire(file through, std::uint64_t first, std::uint64_t count,
                                            kind how, bool) {
  const bool shared = how == kind::shared || how == kind::shared_inherited;
  for (std::uint64_t slot = 0; slot < (shared ? row : 1); ++slot) {
    if (const range bytes{first * row + slot, shared ? 1 : count * row}; bytes.take(through)) {
      return byte_lock(std::unique_ptr<holder>(new holder{std::move(through), bytes}));
    }
  }
  return {};
}

byte_lock::byte_lock(std::unique_ptr<holder> held) : held_(std::move(held)) {}
byte_lock::byte_lock(byte_lock&&) noexcept = default;
byte_lock& byte_lock::operator=(byte_lock&&) noexcept = default;
byte_lock::~byte_lock() = default;

}  // namespace logchute::platform
