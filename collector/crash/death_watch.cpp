#include "collector/crash/death_watch.h"

#include <set>

#include "shared/queue/observer.h"

namespace logchute {
namespace {

using namespace std::chrono_literals;

// Testing every writer's lock is slow when there are many writers. So the pause between two checks
// is the time that the last check took, multiplied by one of the next two factors. The smaller
// factor applies when poll() is told that a writer may have just ended (urgency::news).
constexpr int pause_after_news = 10;  // used only if there are at least few_writers
constexpr int usual_pause = 200;
constexpr std::size_t few_writers = 32;
constexpr auto look_interval = 200ms;
constexpr auto longest_look_interval = 1s;
constexpr std::ptrdiff_t most_watched = 512;  // each watched process takes a descriptor

}  // namespace

void death_watch::note(const batch& taken) {
  if (log_.mode.load(relaxed) == death_records::off) return;
  recorder_.note(taken, reader_.passed());
  for (const writer_end& end : recorder_.take_ends_without_slot()) add_end_without_slot(end);
  if (recorder_.processes() > 4 * processes_.size() + 64) forget_unneeded_records();
}

void death_watch::forget_unneeded_records() {
  discover();
  std::set<flight_recorder::process_key> needed;
  if (const auto child = log_.child()) needed.insert(flight_recorder::key_of_pid(child->pid));
  for (const watched_writer& each : processes_) {
    needed.insert(flight_recorder::key_of_pid(each.pid));
    if (each.end) needed.insert(each.end->writer);
    for (const held_slot& held : each.slots) needed.insert(held.id);
  }
  recorder_.keep_only(needed);
}

void death_watch::discover() {
  // A writer of release 0.2.0 increases `last_owner` but not `joins`, so watch the sum.
  const std::uint64_t joins = queue_.header().joins.load(std::memory_order_acquire) +
                              queue_.header().last_owner.load(relaxed);
  if (std::exchange(joins_seen_, joins) == joins) return;
  std::set<layout::owner_id> known;
  for (const watched_writer& each : processes_) {
    for (const held_slot& held : each.slots) {
      if (held.is_current()) known.insert(held.id);
    }
  }

  std::vector<held_slot> found;
  for (layout::writer_slot& slot : queue_.writers()) {
    const layout::owner_id id = slot.id.load(std::memory_order_acquire);
    if (id != 0 && !known.contains(id)) found.push_back({&slot, id});
  }
  std::ranges::sort(found, {}, &held_slot::id);
  std::vector<layout::writer_slot*> running;
  for (const held_slot& held : found) {
    layout::writer_slot& slot = *held.slot;
    const std::uint32_t pid = held.pid;
    if (pid == 0 && queue_.alive(held.id)) continue;  // the writer is still filling in its slot
    const std::uint16_t its_namespace = slot.has_all_fields() ? slot.pid_namespace.load() : 0;
    const bool is_from_0_2_0 =
        !slot.has_all_fields() || (its_namespace == 0 && slot.state.load() == 0);
    const bool is_local = its_namespace == pid_namespace_ || is_from_0_2_0;

    const bool alive = queue_.alive(held.id);
    // An earlier writer with this pid may have called exec(). Check for that now, while the process
    // still runs. Otherwise, the end of the process would later be reported for both writers.
    processes_.remove_if([&](watched_writer& each) {
      return alive && each.pid == pid && !each.end && !each.learn_end(queue_, log_, clock::now());
    });
    auto same = std::ranges::find_if(processes_, [&](const watched_writer& each) {
      if (each.pid != pid || each.gone_at || each.slots.empty()) return false;
      const held_slot& other = each.slots.front();
      return other.slot->pid_namespace.load() == its_namespace &&
             std::ranges::equal(other.slot->name, slot.name) && queue_.alive(other.id) == alive;
    });
    if (same == processes_.end()) same = processes_.insert(same, {pid, is_local});
    same->slots.push_back(held);
    if (!alive) next_look_ = {};
    if (alive && slot.has_all_fields()) running.push_back(&slot);
  }
  start_watches();
  for (layout::writer_slot* slot : running) slot->state.fetch_or(layout::writer_state::watched);
}

// Asks the system to watch each running writer that is not watched yet, up to a limit.
void death_watch::start_watches() {
  auto room = most_watched - std::ranges::count_if(processes_, [](const watched_writer& each) {
                return each.ask_system != nullptr;
              });
  for (watched_writer& each : processes_) {
    if (room == 0 || each.ask_system || !each.is_local || each.gone_at) continue;
    const layout::owner_id id = each.slots.back().id;
    if (!queue_.alive(id)) continue;
    --room;
    each.ask_system = platform::watch_process(each.pid);
    // If the writer has ended meanwhile, we may be watching a new process that reuses its pid.
    if (!queue_.alive(id)) each.ask_system = nullptr;
  }
}

// For `run --capture`: reports the death of a command that never opened the queue. Such a command
// cannot mark a clean exit, so only a signal counts as a death.
void death_watch::add_child_that_never_wrote() {
  const auto child = log_.child();
  if (!child || !child->output_is_logged || !child->end || is_clean(*child->end, 0) ||
      log_.mode.load() == death_records::off || !log_.claim_child()) {
    return;
  }
  add_end_without_slot({.pid = child->pid,
                        .name = child->name.substr(0, 255),
                        .known = death_extra::kind::signal,
                        .code = static_cast<std::uint32_t>(child->end->signal)});
}

void death_watch::add_end_without_slot(const writer_end& end) {
  processes_.push_back({.pid = end.pid, .end = end, .barrier = take_barrier_ticket(queue_)});
  is_working_ = true;
}

bool death_watch::poll(urgency how) {
  discover();
  const auto now = clock::now();
  if (how == urgency::news) next_look_ = std::min(next_look_, earliest_look_);
  const bool looks_at_all = now >= next_look_ || how == urgency::closing;
  if (!looks_at_all && !is_working_) return false;

  is_working_ = false;
  processes_.remove_if([&](watched_writer& each) {
    if (each.end || (!looks_at_all && !each.gone_at)) return false;
    if (!each.learn_end(queue_, log_, now)) return true;
    is_working_ = is_working_ || (each.gone_at && !each.end);
    return false;
  });
  if (looks_at_all) {
    start_watches();
    const clock::duration took = clock::now() - now;
    next_look_ =
        now + std::clamp<clock::duration>(usual_pause * took, look_interval, longest_look_interval);
    earliest_look_ = now + (processes_.size() < few_writers ? 0 : pause_after_news) * took;
  }
  if (how == urgency::closing && !is_working_) add_child_that_never_wrote();
  is_working_ =
      reporter_.append_due_records(processes_, how == urgency::closing, now) || is_working_;
  return is_working_;
}

}  // namespace logchute
