// Implements collector_copy.h on Linux and macOS, where a process's name comes from argv[0].
#include "shared/platform/collector_copy.h"
#include "shared/platform/platform.h"

namespace logchute::platform {

// Whoever starts a setuid program chooses its argv[0], and must not be able to turn off its log.
bool is_collector_copy() {
  return process_name().starts_with(collector_copy_title) && !started_with_privileges();
}

}  // namespace logchute::platform
