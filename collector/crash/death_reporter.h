// Appends the records that say how writers have ended, each exactly once.
//
// A writer's slot (its entry in the queue's table of writers) is locked while its record is
// appended, and is freed afterwards. So if the collector is killed, the next one can finish the
// job.
#pragma once

#include <list>
#include <map>
#include <tuple>

#include "collector/crash/crash_loop_limiter.h"
#include "collector/crash/flight_recorder.h"
#include "collector/crash/watched_writer.h"
#include "shared/queue/drain.h"

namespace logchute {

class death_reporter {
 public:
  death_reporter(const mapped_queue& queue, drain& reader, death_log& log,
                 flight_recorder& recorder);

  // Appends the records that are due, and removes their writers from the list. With `closing`, no
  // record is delayed for a later summary. Returns true if a record must still wait, because the
  // queue's reader has not yet read everything that the ended process logged.
  bool append_due_records(std::list<watched_writer>& writers, bool closing,
                          watched_writer::clock::time_point now);

 private:
  using kind_of_end = std::tuple<std::string, death_extra::kind, std::uint32_t>;

  bool append_record(std::span<watched_writer* const> ended, bool closing);

  drain& reader_;
  death_log& log_;
  flight_recorder& recorder_;
  std::map<kind_of_end, crash_loop_limiter> limiters_;
};

}  // namespace logchute
