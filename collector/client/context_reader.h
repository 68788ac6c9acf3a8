// Reads the records that match a subscription, and the records around them.
#pragma once

#include "collector/client/context_window.h"

namespace logchute {

// Like record_source::read(), but the handler also gets the records around each match. A later call
// can resume from the cursor left in `request`, without losing or repeating any of those records.
void read_with_context(const record_source& source, subscription& request,
                       const context_options& options, const record_handler& to);

}  // namespace logchute
