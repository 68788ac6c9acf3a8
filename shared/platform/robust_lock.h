// A lock on a word of shared memory, which the kernel marks as abandoned if the thread that holds
// it dies. Unlike a file lock (byte_lock) it needs no access to the file, so it also works after
// setuid, after chroot, and after the file has been deleted. Nobody ever waits for it.
//
// It uses Linux's robust futexes directly. A pthread mutex would put pointers of this process in
// the shared memory, and its size differs between 32-bit and 64-bit programs.
#pragma once

#include <atomic>
#include <cstdint>

namespace logchute::platform {

// What the kernel reads when a thread dies.
struct robust_thread {
  std::uint32_t id = 0;
  // When the thread dies, the kernel marks the word at *pending + offset, if that word holds `id`.
  // `pending` is null on a system without robust futexes.
  volatile std::uintptr_t* pending = nullptr;
  std::intptr_t offset = 0;
};
const robust_thread& this_robust_thread();

class robust_lock {
 public:
  using word = std::atomic<std::uint32_t>;
  enum class state {
    free,
    held,       // its holder is alive
    unknown,    // taken, but the kernel will not mark the lock if its holder dies
    abandoned,  // its holder died
  };

  static state state_of(std::uint32_t value) {
    if (value == 0) return state::free;
    if ((value & owner_died) != 0) return state::abandoned;
    return (value & not_robust) != 0 ? state::unknown : state::held;
  }
  // Marks a lock that was held before a reboot as abandoned, if its word still has `value`.
  static void mark_abandoned(word& lock, std::uint32_t value) {
    if (value != 0) lock.compare_exchange_strong(value, owner_died);
  }
  // Whether the kernel would mark this thread's next lock if the thread died. The kernel can do
  // that for only one lock of each thread.
  static bool is_available() {
    const robust_thread& self = this_robust_thread();
    return self.pending != nullptr && *self.pending == 0;
  }

  // Takes the lock if it is free or abandoned. The same thread must destroy this object.
  explicit robust_lock(word& lock) : word_(lock) {
    std::uint32_t seen = lock.load(std::memory_order_relaxed);
    found_ = state_of(seen);
    if (!acquired()) return;
    std::uint32_t mine = not_robust;
    if (is_available()) {
      const robust_thread& self = this_robust_thread();
      pending_ = self.pending;
      *pending_ = reinterpret_cast<std::uintptr_t>(&lock) - self.offset;
      mine = self.id;
    }
    // The release order makes the store to *pending_ happen before the lock is taken. So the kernel
    // always knows of a held lock.
    if (!lock.compare_exchange_strong(seen, mine, std::memory_order_acq_rel)) found_ = state::held;
  }
  robust_lock(const robust_lock&) = delete;
  robust_lock& operator=(const robust_lock&) = delete;
  ~robust_lock() {
    if (acquired()) word_.store(0, std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (pending_ != nullptr) *pending_ = 0;
  }

  [[nodiscard]] bool acquired() const { return found_ == state::free || was_abandoned(); }
  [[nodiscard]] bool was_abandoned() const { return found_ == state::abandoned; }

 private:
  static constexpr std::uint32_t owner_died = 1U << 30;  // FUTEX_OWNER_DIED
  static constexpr std::uint32_t not_robust = 1U << 31;

  word& word_;
  state found_;
  volatile std::uintptr_t* pending_ = nullptr;
};

}  // namespace logchute::platform
