// What the code that serves subscribers (the streams) needs to know about its collector.
#pragma once

#include <boost/json/object.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "collector/journal/journal_progress.h"
#include "shared/queue/name.h"

namespace logchute {

// The callbacks may run on any thread.
struct stream_host {
  queue_name queue;
  std::string group;  // may use the queue besides its owner; empty if none
  std::uint64_t queue_identity = 0;
  std::uint64_t first_seq = 0;  // the number of the first record that this collector publishes
  // The log file in which to find records that are no longer in memory; empty if none.
  std::function<std::string()> history_file = [] { return std::string(); };
  // Returns a function that tells whether every record logged before barrier() has been published.
  std::function<std::function<bool()>()> barrier;
  // Whether the queue has enough room to wait for a slow subscriber without losing records.
  std::function<bool()> may_wait;
  // The status document, without the streams' own part.
  std::function<boost::json::object()> status;
  // The journal, or null if there is none.
  std::function<std::shared_ptr<const journal_progress>()> journal = [] { return nullptr; };
  // The latest records that say how a writing process ended, as encoded entries.
  std::function<std::string()> crashes = [] { return std::string(); };
};

}  // namespace logchute
