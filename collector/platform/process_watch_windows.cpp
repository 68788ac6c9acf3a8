// Finds out how a process ended on Windows, where an open handle keeps its exit code available.
#include "collector/platform/process_watch.h"
#include "shared/platform/win32.h"

namespace logchute::platform {

process_watch watch_process(std::uint32_t pid) {
  const std::shared_ptr<void> process =
      own(::OpenProcess(SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid));
  return [process]() -> process_state {
    using phase = process_state::phase;
    if (::WaitForSingleObject(process.get(), 0) == WAIT_TIMEOUT) return {phase::unclear, {}};
    DWORD code = 0;
    if (!process || !::GetExitCodeProcess(process.get(), &code)) return {};
    return {phase::ended, process_end{.exit_code = static_cast<int>(code)}};
  };
}

}  // namespace logchute::platform
