// Implements collector_copy.h on Linux and macOS, where a process's name comes from argv[0].
#include "shared/platform/collector_copy.h"
#include "shared/platform/platform.h"

namespace logchute::platform {

// A collector copy is a second process of the application's program, which runs as its collector
// and discards its own log records. Whoever starts a setuid program chooses its argv[0], and could
// turn off its log in that way. So a setuid program never counts as a copy.
bool is_collector_copy() {
  return process_name().starts_with(collector_copy_title) && !started_with_privileges();
}

}  // namespace logchute::platform
