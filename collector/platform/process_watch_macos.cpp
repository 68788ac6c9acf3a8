// Finds out how a process ended on macOS, where a kqueue reports its exec() and its exit status.
#include <sys/event.h>

#include <memory>

#include "collector/platform/posix_helpers.h"
#include "collector/platform/process_watch.h"

namespace logchute::platform {

process_watch watch_process(std::uint32_t pid) {
  using phase = process_state::phase;
  const auto events = std::make_shared<unique_descriptor>(::kqueue());
  struct kevent wanted {};
  EV_SET(&wanted, pid, EVFILT_PROC, EV_ADD | EV_CLEAR, NOTE_EXEC | NOTE_EXIT | NOTE_EXITSTATUS, 0,
         nullptr);
  process_state known;
  if (::kevent(events->get(), &wanted, 1, nullptr, 0, nullptr) == 0) known.now = phase::unclear;
  return [events, known]() mutable {
    struct kevent event {};
    const timespec at_once{};
    if (known.now == phase::unclear &&
        ::kevent(events->get(), nullptr, 0, &event, 1, &at_once) == 1) {
      known = (event.fflags & NOTE_EXEC) != 0
                  ? process_state{phase::running, {}}
                  : process_state{phase::ended, end_from(static_cast<int>(event.data))};
    }
    return known;
  };
}

}  // namespace logchute::platform
