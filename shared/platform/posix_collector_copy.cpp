// Implements collector_copy.h on Linux and macOS, where a process's name comes from argv[0].
#include "shared/platform/collector_copy.h"
#include "shared/platform/platform.h"

namespace logchute::platform {

bool is_collector_copy() { return process_name().starts_with(collector_copy_title); }

}  // namespace logchute::platform
