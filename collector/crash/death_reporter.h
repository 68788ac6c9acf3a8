// Appends the records that say how writers have ended, each exactly once.
//
// A writer's slot is locked while its record is appended, and is freed only after that. So if the
// collector is killed in between, the next collector can tell what is left to do.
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
  // record waits for a later summary. Returns whether some end must still wait until the reader has
  // seen the last records of its process.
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
