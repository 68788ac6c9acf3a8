// What the streams need to know of the collector around them.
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
  // The file that has the records that history has dropped; empty if none.
  std::function<std::string()> history_file = [] { return std::string(); };
  // Returns a function that tells whether every record logged before barrier() has been published.
  std::function<std::function<bool()>()> barrier;
  // Whether the queue has enough room that we can wait for a slow subscriber without losing
  // records.
  std::function<bool()> may_wait;
  // The status document, without the streams' own part.
  std::function<boost::json::object()> status;
  // The journal, or null if there is none.
  std::function<std::shared_ptr<const journal_progress>()> journal = [] { return nullptr; };
  // The latest records that say how a writing process ended, as plain entries.
  std::function<std::string()> crashes = [] { return std::string(); };
};

}  // namespace logchute
