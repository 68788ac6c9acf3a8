// Opens or creates a queue's file, checks it, and maps it. Threads may share a mapped_queue.
#pragma once

#include <atomic>
#include <optional>
#include <span>

#include "logchute/queue.h"
#include "shared/platform/platform.h"
#include "shared/platform/robust_lock.h"
#include "shared/queue/layout.h"
#include "shared/queue/name.h"

namespace logchute {

inline constexpr auto relaxed = std::memory_order_relaxed;

// Thrown in open_mode::open if there is no such queue.
class no_such_queue : public error {
 public:
  using error::error;
};

class mapped_queue {
 public:
  enum class role {
    writer,    // keeps no descriptor, since the application may close all descriptors
    reader,    // keeps the file open, so that it can probe locks after the file has been deleted
    observer,  // like a reader, but also accepts a truncated file
  };
  mapped_queue(const queue_name& name, const queue_options& options, role as);
  // Opens the queue that has replaced a deleted queue. If there is none, creates a queue with the
  // deleted queue's geometry.
  struct replacing {
    const mapped_queue& deleted;
  };
  mapped_queue(replacing old, const queue_options& options, role as);

  [[nodiscard]] const queue_name& name() const { return name_; }
  [[nodiscard]] std::uint64_t identity() const { return identity_; }
  [[nodiscard]] const layout::geometry& geometry() const { return geometry_; }
  [[nodiscard]] std::uint32_t checksum_size() const { return checksum_size_; }

  [[nodiscard]] layout::header& header() const { return *at<layout::header>(0); }
  [[nodiscard]] std::span<char> notes() const {
    return {at<char>(layout::geometry::notes_at), layout::notes_size};
  }
  [[nodiscard]] std::span<layout::writer_slot> writers() const {
    return {at<layout::writer_slot>(layout::geometry::writers_at), layout::writer_slots};
  }
  [[nodiscard]] std::span<layout::atomic64> taken() const {
    return {at<layout::atomic64>(layout::geometry::taken_at), geometry_.taken_words()};
  }
  [[nodiscard]] layout::block& block(std::uint32_t index) const { return table_[index]; }
  [[nodiscard]] layout::block_word word(std::uint32_t index) const {
    // Pairs with the release that commits an entry, starts a block or gives one back.
    return layout::block_word(table_[index].word.load(std::memory_order_acquire));
  }
  [[nodiscard]] bool is_taken(std::uint32_t index) const {
    return (taken()[index / 64].load(std::memory_order_acquire) >> index % 64 & 1) != 0;
  }

  // How many rows of the block table (one row for each block) this process may always access. This
  // is normally all rows. But an idle queue frees the storage of some rows, and this process may
  // have failed to allocate it again. The process then writes only to the first (primary) blocks,
  // whose rows always have storage. It accesses another row only while that row's block is in use.
  [[nodiscard]] std::uint32_t usable_rows() const { return usable_rows_; }
  [[nodiscard]] bool has_row(std::uint32_t index) const {
    return index < usable_rows_ || (index < geometry_.blocks && is_taken(index));
  }
  // Whether all rows of the block table have storage now. If some lack it and this object keeps the
  // file open, as a reader does, this first tries again to allocate their storage.
  [[nodiscard]] bool back_table() const {
    return usable_rows_ == geometry_.blocks || (file_ && file_->allocate(geometry_.block_at(0)));
  }

  // A block's bytes may be touched only after back() has made sure that the block has storage.
  [[nodiscard]] char* data(std::uint32_t index) const {
    return blocks_ + std::size_t{index} * geometry_.block_size;
  }
  bool back(std::uint32_t first, std::uint32_t count, bool for_writing) const;
  // Maps the pages of these blocks now, if they have storage, to avoid later page faults. They must
  // be primary blocks: the first blocks, which get storage when the queue is opened.
  void map_pages(std::uint32_t first, std::uint32_t count) const;
  // Gives the storage between two offsets in the file back to the system. See storage.h.
  void give_back_storage(std::uint64_t from, std::uint64_t to) const {
    mapping_.give_back(from, to - from);
  }
  // Returns the bytes of storage that the file really takes, or 0 in the role of a writer.
  [[nodiscard]] std::uint64_t storage() const { return file_ ? file_->storage() : 0; }

  // Wakes the reader from any wait: either drain::sleep() or drain::pause().
  void wake_reader() const { wakeup_.notify(); }
  // Wakes the reader if `ticket` shows that the reader sleeps. `ticket` is a value that was read
  // from header::ticket, the counter that orders records.
  void wake_if_asleep(std::uint64_t ticket) const {
    if ((ticket & layout::sleep_bit) != 0) [[unlikely]] {
      wake();
    }
  }
  void wait_for_wakeup(std::uint32_t seen, std::chrono::nanoseconds timeout) const {
    wakeup_.wait(seen, timeout);
  }

  // Locks a range of bytes. Returns nothing if they are locked already, or if the file is no longer
  // at its path.
  [[nodiscard]] std::optional<platform::byte_lock> lock(
      std::uint64_t first, std::uint64_t count = 1,
      platform::byte_lock::kind how = platform::byte_lock::kind::exclusive) const;
  // Whether any of these bytes is locked. Also true if the test fails, so that a live process is
  // never treated as dead.
  [[nodiscard]] bool locked(std::uint64_t first, std::uint64_t count = 1) const;
  [[nodiscard]] bool alive(layout::owner_id id) const {
    return locked(layout::lock_byte::owner(id));
  }
  [[nodiscard]] bool has_reader() const { return alive(layout::reader_id); }
  [[nodiscard]] bool has_writers() const {
    return locked(layout::lock_byte::owner(1), layout::owner_ids - 1);
  }
  // Whether an application that closes all its descriptors loses its locks.
  [[nodiscard]] bool locks_need_descriptor() const { return locks_need_descriptor_; }
  // Whether a collector is running that sets header::deleted if the file is deleted. Makes no
  // system call.
  [[nodiscard]] bool is_watched() const { return watcher() == platform::robust_lock::state::held; }
  // The state of the lock that such a collector holds (header::watching_lock).
  [[nodiscard]] platform::robust_lock::state watcher() const;

  // False once the file has been deleted or replaced, and also if this process cannot see it.
  [[nodiscard]] bool still_at_path() const { return platform::identify(name_.path) == file_id_; }
  [[nodiscard]] bool marked_deleted() const { return header().deleted.load(relaxed) != 0; }

 private:
  struct opened;
  mapped_queue(queue_name name, opened source, role as);
  static opened open(const queue_name& name, const queue_options& options, role as,
                     const mapped_queue* model = nullptr);
  void test_locks();
  void notice_reboot() const;
  void wake() const;

  template <class T>
  [[nodiscard]] T* at(std::uint64_t offset) const {
    return reinterpret_cast<T*>(mapping_.data() + offset);
  }

  // Copies of the header's values, taken when the header was checked. Other processes cannot change
  // these copies.
  layout::geometry geometry_;
  std::uint32_t checksum_size_;
  // The number of blocks in the file. It is below geometry_.blocks if the file is truncated.
  std::uint32_t present_blocks_;
  std::uint32_t usable_rows_ = geometry_.blocks;
  std::uint64_t identity_;  // a random number that differs between queue files

  platform::mapping mapping_;
  layout::block* table_;
  char* blocks_;
  platform::wakeup_event wakeup_;
  queue_name name_;
  platform::file_id file_id_;
  bool locks_need_descriptor_;
  mutable std::optional<platform::file> file_;
};

}  // namespace logchute
