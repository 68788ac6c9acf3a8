// Registers a process as a writer of a queue. The process takes an id, and holds a file lock that
// shows that the id's owner is alive. It also fills in a "slot": a row in the queue's table of
// writers, with its name and pid. The slot also shows whether the process ended cleanly. If it did
// not, a record later reports its death.
#include "shared/queue/membership.h"

#include <thread>

#include "logchute/detail/crash_point.h"

namespace logchute {

using lock_kind = platform::byte_lock::kind;
namespace writer_state = layout::writer_state;

membership::membership(const mapped_queue& queue) : queue_(queue) {
  family_ = take_id(lock_kind::inherited);
  if (!family_ || !queue.still_at_path()) {
    throw no_such_queue(queue.name().label() + " was removed while it was being opened; try again");
  }
  if (platform::this_robust_thread().pending != nullptr) {
    robust_ids_ = queue.lock(layout::lock_byte::owner(layout::first_robust_id), layout::robust_ids,
                             lock_kind::shared_inherited);
  }
}

membership::membership(const mapped_queue& queue, as_reader) : queue_(queue) {}

membership::~membership() { give_up_slot(); }

std::optional<membership::held_id> membership::take_id(lock_kind how) const {
  // The first attempt fails only if the id counter has wrapped or been damaged.
  for (int attempt = 0; attempt < 64; ++attempt) {
    const std::uint64_t count = queue_.header().last_owner.fetch_add(attempt * 4096 + 1, relaxed);
    const auto id = static_cast<layout::owner_id>(count % (layout::first_robust_id - 1) + 1);
    if (auto lock = queue_.lock(layout::lock_byte::owner(id), 1, how)) {
      return held_id{id, std::move(*lock)};
    }
    if (!queue_.still_at_path() || !queue_.alive(id)) break;
  }
  return {};
}

layout::owner_id membership::join() {
  if (!family_) return layout::reader_id;
  give_up_slot();  // if this process has joined before, its old slot must not report a death
  own_.reset();
  try {
    own_ = take_id(lock_kind::exclusive);
  } catch (const error&) {
    own_.reset();  // out of locks or address space, so use the id that is shared across forks
  }
  LOGCHUTE_CRASH_POINT("join.locked");
  if (!own_) {
    // Take no slot. The id that is shared across forks counts as alive until the parent and all its
    // children have died, so the slot would still list this process after its death.
    slot_ = nullptr;
    return family_->id;
  }
  list_self(own_->id);
  return own_->id;
}

layout::writer_slot* membership::take_slot(layout::owner_id id, bool even_if_unreported) {
  const auto slots = queue_.writers();
  for (std::size_t probe = 0; probe < 32; ++probe) {
    layout::writer_slot& slot = slots[(id + probe * 61) % slots.size()];
    layout::owner_id holder = slot.id.load(std::memory_order_acquire);
    std::optional<writer_end> end;
    if (holder != 0) {
      const std::uint8_t state = slot.has_all_fields() ? slot.state.load() : 0;
      const bool may_get_record = (state & writer_state::watched) != 0 || writer_end::from(slot);
      if ((may_get_record && !even_if_unreported) || queue_.alive(holder) ||
          !try_lock_slot(slot, holder)) {
        continue;
      }
      end = writer_end::from(slot);
    }
    const bool is_locked = holder != 0;
    if (slot.id.compare_exchange_strong(holder, id)) {
      previous_end_ = std::move(end);
      return &slot;
    }
    if (is_locked) unlock_slot(slot);
  }
  return nullptr;
}

void membership::list_self(layout::owner_id id) {
  is_child_ = is_child_ || (pid_ != 0 && pid_ != platform::process_id());
  pid_ = platform::process_id();
  slot_ = take_slot(id, false);
  if (slot_ == nullptr) slot_ = take_slot(id, true);
  if (slot_ == nullptr) return;
  slot_->pid.store(0, relaxed);
  slot_->cause.store(0, relaxed);
  slot_->state.store(0);
  slot_->pid_namespace.store(platform::pid_namespace(), relaxed);
  slot_->deferred_calls.store(0, relaxed);
  slot_->formatted_calls.store(0, relaxed);
  std::string name = platform::process_name();
  name.resize(std::min(name.size(), sizeof slot_->name - 1));
  constexpr std::size_t start_time_at = sizeof slot_->name - sizeof(std::uint32_t) - 1;
  const bool has_room = name.size() < start_time_at;
  name.resize(sizeof slot_->name);
  if (has_room) store(name.data() + start_time_at, platform::process_start_time());
  name.copy(slot_->name, name.size());
  slot_owner_ = id;
  if (promised_) promise_clean_end();
  slot_->pid.store(pid_, std::memory_order_release);
  queue_.header().joins.fetch_add(1, std::memory_order_release);
}

layout::writer_slot* membership::own_slot() const {
  return slot_ != nullptr && pid_ == platform::process_id() && slot_->id.load() == slot_owner_
             ? slot_
             : nullptr;
}

void membership::give_up_slot() const {
  layout::writer_slot* const slot = own_slot();
  if (slot == nullptr) return;
  slot->cause.store(0);
  slot->state.store(0);
  slot->id.store(0);
}

void membership::promise_clean_end() {
  promised_ = true;
  // A forked child usually ends with _exit() or exec(), and then cannot mark its end as clean.
  if (layout::writer_slot* slot = own_slot()) {
    slot->state.fetch_or(is_child_ ? writer_state::forked : writer_state::marks_clean_end);
  }
}

void membership::hand_over_to(membership& successor) const {
  give_up_slot();
  successor.is_child_ = is_child_ || pid_ != platform::process_id();
  if (promised_) successor.promise_clean_end();
}

void membership::wait_until_watched(std::chrono::nanoseconds timeout) const {
  const layout::writer_slot* const slot = own_slot();
  const auto must_wait = [&] {
    return promised_ && slot != nullptr && (slot->state.load() & writer_state::watched) == 0 &&
           queue_.is_watched();
  };
  if (!must_wait()) return;
  queue_.wake_reader();
  for (const auto deadline = std::chrono::steady_clock::now() + timeout;
       must_wait() && std::chrono::steady_clock::now() < deadline;) {
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
}

void membership::mark_exit() const {
  layout::writer_slot* const slot = own_slot();
  if (slot == nullptr) return;
  slot->cause.store(0);  // the program has survived any signal that the crash handler noted
  slot->state.fetch_or(writer_state::exiting);
  slot->state.fetch_and(static_cast<std::uint8_t>(~writer_state::marks_clean_end));
}

bool membership::mark_crash(std::uint32_t cause) const {
  layout::writer_slot* const slot = own_slot();
  if (slot == nullptr) return false;
  if (writer_end::kind_of_crash(cause) == death_extra::kind::exit_code) {
    slot->state.fetch_or(writer_state::cause_is_exit_code);
  }
  slot->cause.store(cause);
  return true;
}

void membership::forget_survived_crash() {
  const bool is_marked = slot_ != nullptr && slot_->cause.load(relaxed) != 0;
  // The crash handler marks the slot with the cause of a crash. Other threads may still log for a
  // moment while the process dies, so one call here does not prove that it has survived. Clear the
  // mark only if the previous call, in an earlier second, saw it too.
  if (!crash_was_marked_.exchange(is_marked, relaxed) || !is_marked) return;
  if (layout::writer_slot* slot = own_slot()) slot->cause.store(0);
}

}  // namespace logchute
