// Reads several sources at once, and merges their records by time.
#pragma once

#include <vector>

#include "collector/client/context_window.h"

namespace logchute {

// Each source is read on its own thread, but the handlers are called on the caller's thread. There
// is one handler for each source, but only the first handler's on_pause() is called.
//
// The records of one source keep their order. A source that does not answer delays the others by
// two seconds at most, and one that fails is reported. Returns false if any source failed.
bool read_merged(const std::vector<record_source>& sources, const subscription& request,
                 const context_options& context, const std::vector<record_handler>& handlers);

}  // namespace logchute
