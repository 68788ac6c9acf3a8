// Gives a new subscriber the earlier records that it asks for. They are queued at once if they are
// in history (the recent records in memory) and quick to find. Otherwise the class catch_up reads
// them later, on another thread.
#pragma once

#include "collector/journal/journal_progress.h"
#include "collector/platform/mutex.h"
#include "collector/query/history.h"
#include "collector/subscribe/subscriber.h"

namespace logchute {

class hub;

// Safe to share between threads.
class replay {
 public:
  explicit replay(hub& owner) : hub_(owner) {}

  // `past` is history at the moment when the subscriber joined, and `journal` may be null. Returns
  // a note for the user if the records do not reach as far back as the request asks.
  std::string start(subscriber& joined, const subscription& request, const history::snapshot& past,
                    const journal_progress* journal);

 private:
  struct selection {
    std::vector<read_step> gaps;
    std::optional<std::vector<entry_run>> runs;  // nothing if the search took too long
    bool enough = false;                         // history holds all that was asked for
  };
  selection select(const filter& matching, const subscription& request,
                   const history::snapshot& past);

  hub& hub_;
  platform::mutex mutex_;
  search_budget budget_ ABSL_GUARDED_BY(mutex_);  // a search here delays other requests
};

}  // namespace logchute
