// One process that writes to the queue: its slots in the queue's table of writers, and how it
// ended.
//
// When a writer's file lock is free, the writer has gone. The operating system may then tell how it
// ended. The answer is stored in the writer's slots, so it is not lost if the collector is killed.
#pragma once

#include "collector/crash/death_log.h"
#include "shared/queue/mapped_queue.h"
#include "shared/queue/writer_end.h"

namespace logchute {

// A slot, with the owner that it had when the collector found it.
struct held_slot {
  layout::writer_slot* slot;
  layout::owner_id id;
  std::uint32_t pid = slot->pid.load(std::memory_order_acquire);

  // Compare the pid too: a slot's new owner stores its id first, so we may have read the old pid.
  [[nodiscard]] bool is_current() const { return slot->id.load() == id && slot->pid.load() == pid; }
  // Returns false if a new writer is taking the slot. That writer then records the old owner's end.
  [[nodiscard]] bool try_lock() const { return is_current() && try_lock_slot(*slot, id); }
  // Ends the lock. With `make_free`, the slot also loses its owner.
  void unlock(bool make_free) const;
};

struct watched_writer {
  using clock = std::chrono::steady_clock;

  // Checks whether the process has gone, and sets `end` once it is known that a death record is
  // needed. Returns false if the process has gone and needs no record, and so can be forgotten.
  bool learn_end(const mapped_queue& queue, death_log& log, clock::time_point now);

  std::uint32_t pid = 0;
  bool is_local = false;               // whether the process is in the collector's pid namespace
  std::vector<held_slot> slots;        // one for each copy of the sink's library in the process
  platform::process_watch ask_system;  // empty if the system does not watch the process for us
  std::optional<clock::time_point> gone_at;
  std::optional<writer_end> end;
  // The value of the counter that orders the queue's records, just after the process had gone. Once
  // the reader has read past that value, the reader has seen all the records of the process.
  std::uint64_t barrier = 0;
};

// Whether the process ended cleanly. `state` has the layout::writer_state bits of its slot.
bool is_clean(const platform::process_end& end, std::uint8_t state);

}  // namespace logchute
