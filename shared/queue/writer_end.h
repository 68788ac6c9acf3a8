// The record that says how a writing process ended.
//
// Each writing process has a "slot" (layout::writer_slot), a row in a table in the queue's file.
// Until the record is in the queue, only the slot says how the process ended. A collector makes the
// record from the slot. If no collector runs and no slot is free, the new writer that needs the
// slot writes the record. So a slot is never reused before a record says how its process ended.
#pragma once

#include <optional>
#include <string>

#include "shared/queue/layout.h"
#include "shared/record/log_format.h"

namespace logchute {

class appender;

// The name of the logger in the records that logchute itself writes.
constexpr std::string_view own_logger = "logchute";

struct writer_end {
  // Reads from the slot how its process ended. That process must no longer be running. Returns
  // nothing if no record is needed.
  static std::optional<writer_end> from(const layout::writer_slot& slot);

  // Says whether a `cause` from the crash handler is a signal, or a Windows exception code.
  static death_extra::kind kind_of_crash(std::uint32_t cause);

  // Returns the body of the log entry that reports this end, with the current time. `last_records`
  // are the process's last records, in the form that entries have after they are copied out of the
  // queue (shared/record/entry.h).
  [[nodiscard]] std::string body(std::string_view last_records = {}) const;
  // The largest size of `last_records`, in bytes.
  static constexpr std::size_t largest_last_records = 60 * KiB;
  // Appends the record without waiting. If the queue has no room, this returns false, and the
  // record is not counted as lost.
  static bool try_append(appender& out, std::string_view body);

  layout::owner_id writer = 0;
  std::uint32_t pid = 0;
  std::string name;
  death_extra::kind known = death_extra::kind::unknown;
  std::uint32_t code = 0;
  std::uint32_t count = 1;  // how many process ends this record reports; above 1 in a crash loop
};

// Both a collector and a new writer may want the slot of a writer that has ended. Only the process
// that has locked the slot may change it, or record its owner's end. try_lock_slot() fails if
// another process has the lock, or if the slot no longer belongs to `owner`. The lock is a bit in
// `slot.state`, so resetting that field also unlocks the slot.
bool try_lock_slot(layout::writer_slot& slot, layout::owner_id owner);
void unlock_slot(layout::writer_slot& slot);

// Returns text such as "SIGSEGV" or "exit code 3", or nothing if the cause is not known.
std::string cause_of(const death_extra& death);

}  // namespace logchute
