// The questions that a client can ask about the stored records. Each answer is one JSON object,
// which docs/protocol.md describes.
#pragma once

#include <string>

#include "collector/net/http.h"
#include "collector/subscribe/query_runner.h"

namespace logchute {

// Each of these functions checks the parameters of one HTTP path, and returns the query to run.
// They throw logchute::error.
query_runner::query search_query(const http::pairs& parameters, std::string queue_option);
query_runner::query count_query(const http::pairs& parameters);
query_runner::query coverage_query(const http::pairs& parameters);

// Lists the logging processes that died. `latest` holds the records of the recent deaths that the
// collector remembers, one after another.
query_runner::query crash_query(std::string latest);

}  // namespace logchute
