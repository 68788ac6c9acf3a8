// What a writing process holds in a queue: an id, a kernel lock that shows that the process is
// alive, and a slot with its name and pid.
#pragma once

#include <optional>

#include "shared/queue/mapped_queue.h"
#include "shared/queue/writer_end.h"

namespace logchute {

class membership {
 public:
  // Throws if it cannot take its lock.
  explicit membership(const mapped_queue& queue);
  // Makes the membership of the queue's reader. It takes no lock, because the `drain` object, which
  // reads the queue, already holds the reader's lock.
  struct as_reader {};
  membership(const mapped_queue& queue, as_reader);
  ~membership();

  // Takes an id for this process. A forked child calls this again, so that its death is detected
  // separately. If threads share the membership, the caller must hold a platform::fork_guard (a
  // process-wide lock that also makes fork() wait).
  layout::owner_id join();
  // Whether the lock that shows this process as alive lasts exactly as long as the process. Call
  // join() first.
  [[nodiscard]] bool id_is_reliable() const {
    return !family_ || (own_ && !queue_.locks_need_descriptor());
  }
  // Whether the application has closed the descriptor that kept this process's lock.
  [[nodiscard]] bool lost_lock() const { return own_ && !queue_.alive(own_->id); }
  // Returns this process's slot, which `logchute stat` reads, or null. Call join() first.
  [[nodiscard]] layout::writer_slot* slot() const { return slot_; }
  // Returns the id that this process shares with its forked children. It is valid without join().
  [[nodiscard]] layout::owner_id family_id() const {
    return family_ ? family_->id : layout::reader_id;
  }

  // Returns how the previous owner of this process's slot ended, if nobody has recorded that yet.
  std::optional<writer_end> take_previous_end() { return std::exchange(previous_end_, {}); }

  // From now on, if the process ends without calling mark_exit() or the destructor, a record
  // reports its death (writer_end.h).
  void promise_clean_end();
  // Call it after promise_clean_end(). If a collector runs, this waits until the collector is
  // watching this process, and so can learn how the process ends.
  void wait_until_watched(std::chrono::nanoseconds timeout) const;
  // The next three functions are safe in a signal handler.
  void mark_exit() const;
  bool mark_crash(std::uint32_t cause) const;  // false if this process has no slot
  void give_up_slot() const;
  // Clears the mark of a crash that the program has survived, because another signal handler
  // recovered from it. Call this once a second while the program logs.
  void forget_survived_crash();
  // Gives up the slot, and passes this object's state to `successor`, which is this process's
  // membership in a new queue file.
  void hand_over_to(membership& successor) const;

 private:
  struct held_id {
    layout::owner_id id;
    platform::byte_lock lock;
  };
  [[nodiscard]] std::optional<held_id> take_id(platform::byte_lock::kind how) const;
  void list_self(layout::owner_id id);
  layout::writer_slot* take_slot(layout::owner_id id, bool even_if_unreported);
  // Returns null in a child that has not joined yet, or if another process has taken the slot.
  [[nodiscard]] layout::writer_slot* own_slot() const;

  const mapped_queue& queue_;
  std::optional<held_id> own_;
  // The id that forked children inherit. It is for a child that cannot lock an id of its own,
  // because it cannot open the queue's file after setuid or chroot. This id counts as alive until
  // the parent and all its children have died, which hides one child's death. So such a child
  // prefers to borrow an id for each write (robust_id.h), and uses this id only if that fails.
  std::optional<held_id> family_;
  // A lock on all the ids that writers can borrow (robust_id.h). Without it, a reader from release
  // 0.2.0 would treat the writers that borrow those ids as dead.
  std::optional<platform::byte_lock> robust_ids_;
  layout::writer_slot* slot_ = nullptr;
  std::uint32_t pid_ = 0;  // the process that owns slot_
  layout::owner_id slot_owner_ = 0;
  bool is_child_ = false;
  bool promised_ = false;  // whether promise_clean_end() has been called
  // Whether the last call of forget_survived_crash() found a crash marked in the slot.
  std::atomic<bool> crash_was_marked_ = false;
  std::optional<writer_end> previous_end_;
};

}  // namespace logchute
