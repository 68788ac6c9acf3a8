#include "collector/crash/watched_writer.h"

#include "logchute/detail/crash_point.h"
#include "shared/queue/observer.h"

namespace logchute {
namespace {

namespace writer_state = layout::writer_state;
using phase = platform::process_state::phase;

// How long to wait for the system to say how a process ended. The answer may come only after the
// process's parent has called wait().
constexpr std::chrono::seconds longest_wait_for_answer{1};

// Stores how a process ended, if the system has told us, in the process's slot (its row in the
// queue's table of writers). The slot must be locked. Returns the end to report, if any.
std::optional<writer_end> store_end(layout::writer_slot& slot,
                                    const std::optional<platform::process_end>& answer) {
  // If the crash handler has stored a signal, a non-zero exit code does not replace it: another
  // signal handler may have called exit() afterwards.
  if (answer && (slot.cause.load() == 0 || answer->signal != 0 || answer->exit_code == 0)) {
    if (is_clean(*answer, slot.state.load())) return {};
    if (answer->signal == 0) slot.state.fetch_or(writer_state::cause_is_exit_code);
    slot.cause.store(answer->signal != 0 ? answer->signal : answer->exit_code);
  }
  return writer_end::from(slot);
}

}  // namespace

void held_slot::unlock(bool make_free) const {
  if (!make_free || slot->id.load() != id) return unlock_slot(*slot);
  slot->cause.store(0);
  slot->state.store(writer_state::reporting);
  LOGCHUTE_CRASH_POINT("death.slot_cleared");
  unlock_slot(*slot);
  layout::owner_id owner = id;
  slot->id.compare_exchange_strong(owner, 0);
}

bool is_clean(const platform::process_end& end, std::uint8_t state) {
  if (end.signal != 0) return platform::is_request_to_stop(end.signal);
  constexpr std::uint32_t windows_ctrl_c = 0xc000'013a;
  // A writer that uses the queue without a sink, or is from release 0.2.0, never records in its
  // slot that it has called exit(). So any exit code from such a writer counts as clean.
  const bool marks_exit = (state & (writer_state::marks_clean_end | writer_state::forked)) != 0;
  return end.exit_code == 0 || static_cast<std::uint32_t>(end.exit_code) == windows_ctrl_c ||
         !marks_exit || (state & writer_state::exiting) != 0;
}

bool watched_writer::learn_end(const mapped_queue& queue, death_log& log, clock::time_point now) {
  std::erase_if(slots, [](const held_slot& held) { return !held.is_current(); });
  const auto is_alive = [&](const held_slot& held) { return queue.alive(held.id); };
  if (slots.empty()) return false;
  if (!gone_at && std::ranges::any_of(slots, is_alive)) return true;
  if (!gone_at) gone_at = now;

  platform::process_state state = ask_system ? ask_system() : platform::process_state{};
  if (state.now == phase::running) {
    // The process is alive but its file lock is free, so it has called exec() or closed the file.
    state.end.emplace();  // an empty process_end counts as a clean end
  } else if (const auto child = log.child();
             child && is_local && (child->pid == 0 || child->pid == pid)) {
    if (!child->end && now < *gone_at + 5 * longest_wait_for_answer) return true;
    if (child->end)
      state = {phase::ended, log.claim_child() ? child->end : platform::process_end{}};
  }
  if (state.now == phase::unclear && now < *gone_at + longest_wait_for_answer) return true;

  ask_system = nullptr;
  std::erase_if(slots, [](const held_slot& held) { return !held.try_lock(); });
  for (const held_slot& held : slots) {
    const std::optional<writer_end> found = store_end(*held.slot, state.end);
    if (found && (!end || end->code == 0)) end = found;
  }
  const bool needs_record = end && log.mode.load() != death_records::off;
  for (const held_slot& held : slots) held.unlock(!needs_record);
  if (needs_record) barrier = take_barrier_ticket(queue);
  return needs_record;
}

}  // namespace logchute
