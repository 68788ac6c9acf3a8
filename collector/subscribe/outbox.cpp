#include "collector/subscribe/outbox.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "shared/util/units.h"

namespace logchute {
namespace {

constexpr std::size_t most_named_records = 16;
constexpr std::uint64_t refill_below = 512 * KiB;

void add_piece(frame_batch& out, const record_batch_ptr& owner, std::string_view bytes) {
  if (out.owners.empty() || out.owners.back() != owner) out.owners.push_back(owner);
  out.pieces.push_back(bytes);
  out.bytes += bytes.size();
  ++out.frames.back().pieces;
}

}  // namespace

outbox::outbox(const stream_options& options, bool ordered, cursor start, bool has_journal)
    : options_(options), ordered_(ordered), has_journal_(has_journal), pushed_(std::move(start)) {}

// Adding records ---------------------------------------------------------------------------------

void outbox::replay(std::span<const entry_run> runs, instant now) {
  const std::uint64_t before = charged();
  std::int64_t arrival = 0;
  for (auto each = runs.rbegin(); each != runs.rend(); ++each) {
    account_for(queues_[each->rank].emplace_front(queued_run{*each, --arrival, now}));
  }
  replay_allowance_ = charged() - before;
}

void outbox::push(std::span<const entry_run> runs, const position& end, instant now) {
  if (is_behind(high)) return;
  // A subscriber that has just caught up may already have got these records from history.
  const position* known = rewinds_ != 0 ? pushed_.find(end.queue_identity) : nullptr;
  const position before = known != nullptr ? *known : position{};
  position live = end;
  std::fill(live.next.begin() + first_behind_, live.next.end(), 0);
  pushed_.advance(live);
  for (const entry_run& each : runs) {
    if (is_behind(each.rank) || each.first_seq() < before.next[each.rank]) continue;
    queued_run next{each, arrivals_++, now};
    // A record that can never fit is evicted at once. Otherwise it would push out all the others.
    if (next.fragmented && next.charge > limit() && !would_exempt(next)) {
      evict(next, "came while another large one was waiting");
    } else {
      account_for(queues_[next.rank].emplace_back(std::move(next)));
    }
  }
  while (charged() > limit() && evict_one(false)) {
  }
}

bool outbox::has_room_for(std::span<const entry_run> runs) const {
  std::uint64_t total = charged();
  if (runs.empty() || held_ == 0 || (runs.size() == 1 && would_exempt(runs[0]))) return true;
  for (const entry_run& each : runs) total += is_behind(each.rank) ? 0 : each.charge;
  return total <= limit() || total == charged();
}

bool outbox::would_exempt(const entry_run& next) const {
  return next.fragmented && exempt_ == 0 && charged() + next.charge > options_.budget / 2;
}

void outbox::account_for(queued_run& added) {
  added.exempt = would_exempt(added);
  if (added.exempt) exempt_ = added.charge;
  held_ += added.charge;
  counts_.waiting_bytes[added.rank] += added.bytes.size();
}

// Evicting ---------------------------------------------------------------------------------------

void outbox::miss(std::uint64_t records, const std::string& cause) {
  counts_.missed += records;
  if (const auto same = std::ranges::find(notices_, cause, &notice::cause);
      same != notices_.end()) {
    same->records += records;
  } else {
    notices_.push_back({frame_kind::records, 0, records, cause});
  }
}

// Handles records that leave the outbox unsent: they are deferred (read again from the journal
// later) or dropped. `why` goes into a large record's loss notice.
void outbox::evict(const queued_run& victim, std::string_view why) {
  const bool partly_sent = sent_ != 0 && &victim == &queues_[low].front();
  if (!partly_sent && defer_from(victim.rank)) {
    for (const priority rank : priorities) {
      if (rank != victim.rank && !in_order()) continue;
      pushed_.move_back(victim.owner->queue_identity, rank, victim.first_seq());
    }
    ++rewinds_;
    taken_from_ = false;
  } else if (!victim.fragmented) {
    miss(victim.records, "this subscriber fell behind");
  } else if (!partly_sent && notices_.size() >= most_named_records) {
    miss(1, "they were large, and this subscriber fell behind");
  } else {
    ++counts_.missed;
    notices_.push_back(
        {partly_sent ? frame_kind::cancel : frame_kind::records, victim.first_seq(), 1,
         fmt::format("record {0} ({1}) {2}; get it with: logchute show {0}{3}", victim.first_seq(),
                     format_size(victim.bytes.size()), why, options_.queue_option)});
  }
}

// Marks this sub-queue and the lower ones as behind, so that catch_up refills them. False if there
// is no journal to read.
bool outbox::defer_from(priority rank) {
  if (has_journal_) fall_behind(in_order() ? high : rank);
  return has_journal_;
}

void outbox::remove(sub_queue& from, const sub_queue::iterator& which) {
  counts_.waiting_bytes[which->rank] -= which->bytes.size();
  if (which->rank == low && which == from.begin()) {
    sent_ = 0;
    stalled_ = {};
    promoted_ = false;
  }
  held_ -= which->charge;
  if (which->exempt) exempt_ = 0;
  if (charged() <= options_.budget / 2) replay_allowance_ = 0;
  from.erase(which);
}

// Evicts one run of records, and returns false if it cannot. `even_in_flight` also allows a partly
// sent record, and the one large record that does not count towards the budget.
bool outbox::evict_one(bool even_in_flight) {
  const auto evict_at = [this](sub_queue& queue, const sub_queue::iterator& victim) {
    evict(*victim, "was shed, as this subscriber fell behind");
    remove(queue, victim);
    return true;
  };
  // With a journal, evict the newest record: what remains has no gap, so a cursor can mark where to
  // refill. Without a journal, drop the oldest, so that all stalled subscribers share the same
  // recent batches.
  sub_queue* from = has_journal_ ? with_newest(even_in_flight) : nullptr;
  if (from != nullptr) return evict_at(*from, from->end() - 1);
  for (const priority rank : {low, normal, high}) {
    sub_queue& queue = queues_[rank];
    auto victim = queue.begin();
    if (!even_in_flight) {
      if (rank == low && sent_ != 0) ++victim;
      if (victim != queue.end() && victim->exempt) ++victim;
    }
    if (victim != queue.end()) return evict_at(queue, victim);
  }
  return false;
}

// Returns the lowest-priority sub-queue whose last record may be evicted and sent later. If order
// matters, returns the sub-queue with the newest such record instead.
outbox::sub_queue* outbox::with_newest(bool even_in_flight) {
  sub_queue* from = nullptr;
  for (const priority rank : {low, normal, high}) {
    sub_queue& queue = queues_[rank];
    if (queue.empty()) continue;
    const bool stays = rank == low && queue.size() == 1 &&
                       (sent_ != 0 || (queue.back().exempt && !even_in_flight && !in_order()));
    if (stays) continue;
    if (from == nullptr || (in_order() && queue.back().arrival > from->back().arrival))
      from = &queue;
  }
  return from;
}

void outbox::skip(std::uint64_t records, const position& end, const std::string& cause) {
  if (is_behind(high) || defer_from(high)) return;
  miss(records, cause);
  push({}, end, {});
}

bool outbox::evict_half() {
  const std::uint64_t before = held_;
  while (held_ > before / 2) evict_one(true);
  return before != 0;
}

instant outbox::oldest() const {
  instant result = instant::max();
  for (const sub_queue& queue : queues_) {
    if (!queue.empty()) result = std::min(result, queue.front().queued);
  }
  return result;
}

// Falling behind ---------------------------------------------------------------------------------

void outbox::fall_behind(priority from) {
  if (is_behind(from)) return;
  first_behind_ = from;
  ++rewinds_;
}

void outbox::start_behind(cursor after) {
  replaying_ = true;
  for (sub_queue& queue : queues_) {
    while (!queue.empty()) remove(queue, queue.begin());
  }
  fall_behind(high);
  pushed_ = std::move(after);
}

std::optional<outbox::lag> outbox::wants_more() const {
  if (!is_behind(low) || !taken_from_) return std::nullopt;
  const std::uint64_t waiting = std::accumulate(counts_.waiting_bytes.begin() + first_behind_,
                                                counts_.waiting_bytes.end(), std::uint64_t{0});
  if (waiting >= refill_below) return std::nullopt;
  lag result{.rewinds = rewinds_, .drained = waiting == 0};
  for (position each : pushed_.positions()) {
    std::fill_n(each.next.begin(), first_behind_, UINT64_MAX);
    result.reached.advance(each);
  }
  return result;
}

void outbox::refill(std::span<const entry_run> runs, position end, instant now) {
  std::fill_n(end.next.begin(), first_behind_, 0);
  pushed_.advance(end);
  for (const entry_run& each : runs) {
    if (!is_behind(each.rank)) continue;
    account_for(queues_[each.rank].emplace_back(
        queued_run{each, replaying_ ? ++replayed_ : arrivals_++, now}));
  }
  // Raise the limit for now. Otherwise the next push() would evict these records again.
  if (!runs.empty() && charged() > options_.budget) replay_allowance_ = charged();
}

bool outbox::stands_at(const cursor& end) const {
  return std::ranges::all_of(end.positions(), [&](const position& each) {
    const position* own = pushed_.find(each.queue_identity);
    return own != nullptr && std::equal(own->next.begin() + first_behind_, own->next.end(),
                                        each.next.begin() + first_behind_);
  });
}

void outbox::rejoin() {
  first_behind_ = priorities.size();
  replaying_ = false;
}

// Taking records ---------------------------------------------------------------------------------

void outbox::take(std::size_t room, instant now, frame_batch& out) {
  taken_from_ = true;
  take_notices(out);
  bool low_was_served = false;
  while (out.bytes < room) {
    sub_queue* next = choose(now);
    if (next == nullptr) break;
    const queued_run& front = next->front();
    const std::size_t size = front.fragmented ? options_.fragment_size : front.bytes.size();
    if (out.bytes > room / 2 && out.bytes + size > room) break;  // send it whole next time
    low_was_served |= next == &queues_[low] || ordered_ || front.arrival < 0;
    take_front(*next, room - out.bytes, out);
  }
  if (promoted_ && !low_was_served) {
    take_front(queues_[low], options_.fragment_size, out);
    low_was_served = true;
  }
  age(low_was_served, now);
}

outbox::sub_queue* outbox::earliest(std::span<const priority> among) {
  sub_queue* result = nullptr;
  for (const priority rank : among) {
    sub_queue& queue = queues_[rank];
    if (queue.empty()) continue;
    if (result == nullptr || queue.front().arrival < result->front().arrival) result = &queue;
  }
  return result;
}

outbox::sub_queue* outbox::choose(instant now) {
  sub_queue* next = earliest(priorities);
  if (next == nullptr || ordered_ || next->front().arrival < 0) return next;

  const auto late = [&](const sub_queue* queue) {
    return now - queue->front().queued > keeping_up;
  };
  if (next == &queues_[low] && (next->front().fragmented || late(next))) {
    if (sub_queue* other = earliest(std::array{high, normal})) next = other;
  }
  if (next == &queues_[normal] && late(next) && !queues_[high].empty()) next = &queues_[high];
  return next;
}

void outbox::take_notices(frame_batch& out) {
  if (notices_.empty()) return;
  const std::uint64_t identity = pushed_.empty() ? 0 : pushed_.positions().back().queue_identity;
  const position here = position_in(identity);
  for (const notice& each : notices_) {
    auto text = std::make_shared<record_batch>();
    append_loss(text->bytes, each.seq != 0 ? each.seq : std::ranges::min(here.next),
                loss_now(each.records), each.cause);
    // A client resumes from a frame's position. `here` is past the records of all these notices, so
    // only the last notice may have it.
    out.frames.push_back({each.kind, &each == &notices_.back() ? here : position{}});
    add_piece(out, text, text->bytes.view());
  }
  notices_.clear();
}

void outbox::take_front(sub_queue& from, std::size_t room, frame_batch& out) {
  queued_run& front = from.front();
  const std::uint64_t identity = front.owner->queue_identity;
  if (front.fragmented) {
    take_fragment(out);
  } else {
    if (out.frames.empty() || out.frames.back().kind != frame_kind::records ||
        out.frames.back().after.queue_identity != identity) {
      out.frames.push_back({frame_kind::records});
    }
    entries rest(front.bytes.size() <= room ? std::string_view() : front.bytes);
    std::uint64_t records = rest.empty() ? front.records : 0;
    for (; !rest.empty() && front.bytes.size() - rest.rest().size() < room; ++rest) {
      const entry each = *rest;
      records += each.header.kind == entry_kind::log ? 1 : records_in(decode(each));
    }
    const std::size_t size = front.bytes.size() - rest.rest().size();
    add_piece(out, front.owner, front.bytes.substr(0, size));
    counts_.sent += records;
    counts_.waiting_bytes[front.rank] -= size;
    front.bytes.remove_prefix(size);
    front.records -= records;
    if (front.bytes.empty()) remove(from, from.begin());
  }
  out.frames.back().after = position_in(identity);
}

void outbox::take_fragment(frame_batch& out) {
  sub_queue& queue = queues_[low];
  queued_run& front = queue.front();
  if (exempt_ == 0) {
    front.exempt = true;
    exempt_ = front.charge;
  }
  out.frames.push_back({.kind = frame_kind::fragment, .whole = front.bytes});
  add_piece(out, front.owner, front.bytes.substr(sent_, options_.fragment_size));
  sent_ += out.pieces.back().size();
  if (sent_ == front.bytes.size()) {
    ++counts_.sent;
    remove(queue, queue.begin());
  }
}

// If other records keep the first low-priority record waiting too long, that record is promoted:
// every write then includes a fragment of it. Without a journal, a record that is partly sent, but
// less than half, is cancelled instead.
void outbox::age(bool low_was_served, instant now) {
  // A long time between two writes means that the subscriber paused. That must not count as time
  // for which other records kept the low sub-queue waiting.
  const auto elapsed = std::min(now - std::exchange(last_take_, now), options_.stall_time / 4);
  sub_queue& queue = queues_[low];
  if (low_was_served || queue.empty()) {
    stalled_ = {};
    return;
  }
  stalled_ += elapsed;
  if (stalled_ < (sent_ == 0 ? options_.low_wait : options_.stall_time)) return;
  if (has_journal_ || sent_ == 0 || sent_ >= queue.front().bytes.size() / 2) {
    promoted_ = true;
  } else {
    evict(queue.front(), "gave way to smaller ones");
    remove(queue, queue.begin());
  }
}

void outbox::add_positions(frame_kind kind, frame_batch& out) const {
  if (pushed_.empty()) out.frames.push_back({kind});
  for (const position& each : pushed_.positions()) {
    const bool last = &each == &pushed_.positions().back();
    out.frames.push_back({last ? kind : frame_kind::heartbeat, position_in(each.queue_identity)});
  }
}

position outbox::position_in(std::uint64_t identity) const {
  const position* end = pushed_.find(identity);
  position result = end != nullptr ? *end : position::at(identity, 0);
  for (const priority rank : priorities) {
    const auto waiting = std::ranges::find_if(queues_[rank], [&](const queued_run& each) {
      return each.owner->queue_identity == identity;
    });
    if (waiting != queues_[rank].end()) result.next[rank] = waiting->first_seq();
  }
  return result;
}

}  // namespace logchute
