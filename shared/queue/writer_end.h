// The record that says how a writing process ended.
//
// Until that record is in the queue, only the process's slot (layout::writer_slot) says how it
// ended. A collector turns the slot into the record. If no collector runs and the slots run out,
// the writer that needs the slot writes the record. So a slot is never reused before its owner's
// end is recorded.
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
  // Reads how the slot's owner, which must be gone, ended. Returns nothing if no record is needed.
  static std::optional<writer_end> from(const layout::writer_slot& slot);

  // Says whether a `cause` from the crash handler is a signal, or a Windows exception code.
  static death_extra::kind kind_of_crash(std::uint32_t cause);

  // Returns the body of the log entry that reports this end, with the current time. `last_records`
  // are the process's last records, as plain entries (shared/record/entry.h).
  [[nodiscard]] std::string body(std::string_view last_records = {}) const;
  // The largest size of `last_records`, in bytes.
  static constexpr std::size_t largest_last_records = 60 * KiB;
  // Appends the record without waiting. Returns false if there is no room, and counts no loss.
  static bool try_append(appender& out, std::string_view body);

  layout::owner_id writer = 0;
  std::uint32_t pid = 0;
  std::string name;
  death_extra::kind known = death_extra::kind::unknown;
  std::uint32_t code = 0;
  std::uint32_t count = 1;  // how many process ends this record reports; above 1 in a crash loop
};

// Both a collector and a new writer may want the slot of a writer that has gone. Only the process
// that has locked the slot may change it, or record its owner's end. This fails if another process
// has the lock, or if the slot no longer belongs to `owner`. Resetting the state also unlocks it.
bool try_lock_slot(layout::writer_slot& slot, layout::owner_id owner);
void unlock_slot(layout::writer_slot& slot);

// Returns text such as "SIGSEGV" or "exit code 3", or nothing if the cause is not known.
std::string cause_of(const death_extra& death);

}  // namespace logchute
