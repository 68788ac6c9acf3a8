// A crash report says which process ended, when and how, with its stack if known, and its last
// records. All of that is stored in the record of the process's end (shared/queue/writer_end.h).
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collector/render/output.h"
#include "shared/queue/mapped_queue.h"
#include "shared/record/record.h"

namespace logchute {

// The report's views point into the entry that it was made from, which must outlive it.
struct crash_report {
  // Returns nothing unless the entry is the record of a process's end.
  static std::optional<crash_report> from(const entry& any);

  // False if we know only that the process ended without closing its log.
  [[nodiscard]] bool is_death() const { return details.death->known != death_extra::kind::unknown; }
  // Returns text such as "SIGSEGV", "exit code 3" or "not closed".
  [[nodiscard]] std::string cause() const;
  [[nodiscard]] std::string time() const;  // in the format of RFC 3339

  // Logged text is escaped and indented, so it cannot control a terminal or imitate the report.
  void print(output& out) const;
  void print_json(output& out) const;

  record item;
  record_details details;
  std::string_view crash_text;  // the text that the process's crash handler wrote, if any
  std::vector<record> last_records;
};

// Returns a log entry that has this body and no sequence number.
std::string log_entry_with(std::string_view body);

// Returns the records that a collector would append for writer processes that have ended, in the
// plain form of shared/record/entry.h. For a queue with no collector. Does not change the queue.
std::string unreported_ends(const mapped_queue& queue);

}  // namespace logchute
