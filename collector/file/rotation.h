// Decides which record starts a new file. The old file goes to the archive, which renames it, and
// later compresses or deletes it.
#pragma once

#include "collector/file/archive.h"
#include "collector/file/file_text.h"
#include "collector/file/live_file.h"

namespace logchute {

// Given a Unix time in seconds, returns the local zone's offset, in seconds east of UTC.
using zone_rule = std::function<std::int32_t(std::int64_t)>;

// The end of the period that contains `time_ns`, or INT64_MAX if files are not rotated by time.
// Periods follow the local clock: days end at midnight, hours on the hour, and weeks as Monday
// begins. rotation_options::at shifts them all.
std::int64_t end_of_period(const rotation_options& rotation, std::int64_t time_ns,
                           const zone_rule& offset_at = platform::utc_offset);

class rotation {
 public:
  rotation(const file_options& options, file_text& text, archive& store)
      : options_(options.rotation), text_(text), archive_(store) {}

  // Whether a file can be rotated now. False for a pipe, and just after a rotation has failed.
  [[nodiscard]] bool applies_to(const platform::file_state& state) const;
  // Call at the start of each write, before admit().
  void read_clock();
  // Whether the record belongs in `file`, which has `size` bytes. If so, the caller must write it.
  bool admit(live_file& file, const entry& item, std::uint64_t size);
  // Starts a new file. If the old file cannot be renamed, it keeps growing, so no record is lost.
  void rotate(live_file& file);

 private:
  using clock = std::chrono::steady_clock;

  [[nodiscard]] bool is_past_period(const live_file::known_contents& known,
                                    std::int64_t time_ns) const;

  const rotation_options options_;
  file_text& text_;
  archive& archive_;
  clock::time_point next_try_;
  std::int64_t now_ns_ = 0;
  std::int64_t period_end_ns_ = 0;  // the end of the period that contains now_ns_
};

}  // namespace logchute
