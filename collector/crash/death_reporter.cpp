#include "collector/crash/death_reporter.h"

#include <set>

#include "collector/crash/crash_report.h"
#include "shared/queue/observer.h"

namespace logchute {

// The previous collector may have been killed while it appended a death record, and left writers'
// slots locked. If the record is in the queue, the constructor frees those slots. If not, it only
// unlocks them, so that the record is written again. The slot named in the record is freed last.
death_reporter::death_reporter(const mapped_queue& queue, drain& reader, death_log& log,
                               flight_recorder& recorder)
    : reader_(reader), log_(log), recorder_(recorder) {
  std::vector<held_slot> locked;
  for (layout::writer_slot& slot : queue.writers()) {
    if (slot.has_all_fields() && (slot.state.load() & layout::writer_state::reporting) != 0) {
      locked.push_back({&slot, slot.id.load()});
    }
  }
  if (locked.empty()) return;
  auto named = locked.end();
  visit_waiting(queue, [&](std::string_view plain) {
    for (const entry each : entries(plain)) {
      const std::optional<crash_report> report = crash_report::from(each);
      if (!report || named != locked.end()) continue;
      named = std::ranges::find(locked, report->details.death->writer, &held_slot::id);
    }
  });
  const bool is_in_queue = named != locked.end();
  if (is_in_queue) std::iter_swap(named, locked.end() - 1);
  for (const held_slot& held : locked) held.unlock(is_in_queue);
}

// Appends one record that covers all the processes in `ended`. False if the queue has no room.
bool death_reporter::append_record(std::span<watched_writer* const> ended, bool closing) {
  std::vector<held_slot> locked;
  const watched_writer* last = nullptr;
  std::uint32_t count = 0;
  for (const watched_writer* each : ended) {
    const std::size_t before = locked.size();
    std::ranges::copy_if(each->slots, std::back_inserter(locked), &held_slot::try_lock);
    if (locked.size() == before && !each->slots.empty()) continue;
    last = each;
    ++count;
  }
  if (last == nullptr) return true;
  LOGCHUTE_CRASH_POINT("death.marked");

  writer_end end = *last->end;
  end.count = count;
  if (!locked.empty()) end.writer = locked.back().id;
  std::vector<layout::owner_id> ids;
  for (const held_slot& held : last->slots) ids.push_back(held.id);
  if (ids.empty()) ids.push_back(end.writer);
  appender& out = reader_.own_appender();
  const std::size_t room =
      std::min<std::size_t>(writer_end::largest_last_records, out.max_record_size() / 2);
  std::string body = end.body(recorder_.last_records(ids, end.pid, room));
  const bool appended =
      writer_end::try_append(out, body) || (closing && writer_end::try_append(out, end.body()));
  LOGCHUTE_CRASH_POINT("death.appended");

  for (const held_slot& held : locked) held.unlock(appended);
  if (appended) log_.add(body);
  return appended;
}

bool death_reporter::append_due_records(std::list<watched_writer>& writers, bool closing,
                                        watched_writer::clock::time_point now) {
  std::map<kind_of_end, std::vector<watched_writer*>> waiting;
  std::vector<watched_writer*> in_order;
  bool is_behind = false;
  for (watched_writer& each : writers) {
    if (!each.end) continue;
    if (reader_.completed_ticket() <= each.barrier) {
      is_behind = true;
      continue;
    }
    waiting[{each.end->name, each.end->known, each.end->code}].push_back(&each);
    in_order.push_back(&each);
  }

  std::set<const watched_writer*> reported;
  const bool each_alone = log_.mode.load() == death_records::each;
  for (watched_writer* const each : in_order) {
    if (reported.contains(each)) continue;
    const kind_of_end kind{each->end->name, each->end->known, each->end->code};
    std::vector<watched_writer*>& alike = waiting[kind];
    crash_loop_limiter& limiter = limiters_[kind];
    if (!each_alone && !closing && !limiter.allows_record(alike.size(), now)) continue;
    const auto ended =
        std::span(alike).first(!each_alone && limiter.summarises(now) ? alike.size() : 1);
    if (!append_record(ended, closing)) break;
    limiter.note_record(now);
    reported.insert(ended.begin(), ended.end());
    alike.erase(alike.begin(), alike.begin() + std::ssize(ended));
  }
  writers.remove_if([&](const watched_writer& each) { return reported.contains(&each); });
  std::erase_if(limiters_, [&](const auto& each) { return each.second.is_over(now); });
  return is_behind;
}

}  // namespace logchute
