// The status of a queue and its collector: one JSON document, whose keys docs/monitoring.md lists.
// `stat`, /status, /metrics, /health and the web page all show this document.
#pragma once

#include <boost/json/value.hpp>
#include <cstdint>
#include <string>
#include <vector>

#include "collector/render/json.h"
#include "shared/queue/mapped_queue.h"

namespace logchute {

// Builds the status from the queue itself and from `of_collector`, which holds either the keys that
// only the collector knows, or a whole status from any release. It is null if no collector replied.
boost::json::object make_status(const mapped_queue& queue, const boost::json::value& of_collector);

// Counts the records that one output, or every output, has lost for one cause.
struct loss {
  std::string_view cause;
  std::string output;  // empty if the records were lost to every output
  std::uint64_t records;
};
// Returns each kind of loss in the status. Their sum is the value of its key "lost".
std::vector<loss> losses_in(json_view status);

}  // namespace logchute
