// Turns --forward and [[forward]] into the options of a queue's forwarders.
#pragma once

#include "collector/config/section.h"
#include "collector/forward/forward_options.h"
#include "shared/queue/name.h"

namespace logchute {

// `flags` holds the parsed --forward-* settings of `given`. `outer` lists all options of a queue,
// so that a queue option that is misplaced in a [[forward]] table gets a helpful error.
std::vector<forward_options> forwarders_from(const section& given, const forward_options& flags,
                                             const option_set& outer, diagnostics& found);

// The journal that a queue's forwarders read if none is named.
std::string default_journal_of(const queue_name& queue);

}  // namespace logchute
