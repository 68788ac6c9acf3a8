// Puts a queue's entries in order, and cuts them into batches. A writer marks each entry with a
// ticket: a number from a shared counter. The reader replaces the ticket with a stamp: the record's
// final sequence number. A round takes the entries whose tickets are below the counter's value at
// the round's start. A large record is stored in a chain: a list of blocks, which are its links.
#include "shared/queue/scanner.h"

#include "logchute/detail/crash_point.h"
#include "logchute/detail/platform/cpu.h"

namespace logchute {

using layout::block_state;
using layout::number_mask;

namespace {

// Whether `order` is a stamp that numbering can continue from. A stamp in the upper half of the
// range can only come from damage, and could soon wrap around.
bool can_count_from(std::uint64_t order) {
  return layout::is_stamp(order) && (order & number_mask) <= number_mask / 2;
}

block_watch::watched& watched(block_cursor& cursor) {
  return static_cast<block_watch::watched&>(cursor);
}

bool lacks_a_definition(const block_cursor& step) {
  const entry call{step.header(), {step.body(), step.header().size}};
  if (call.header.kind != entry_kind::call || call.body.size() < sizeof(call_head)) return false;
  const auto head = load<call_head>(step.body());
  const call_surroundings block = step.surroundings(0);
  return !find_definition(call, block, head.context_at) ||
         !find_definition(call, block, head.site_at);
}

std::uint64_t growth_of(const entry_header& header) {
  return header.kind == entry_kind::call ? entry_flag::definitions_bound(header.flags) : 0;
}

std::uint64_t checksum_of(const mapped_queue& queue, const batch::chain& chain) {
  std::uint64_t checksum = 0;
  chain.each_piece(queue, [&](std::string_view piece) { checksum = hash(piece, checksum); });
  return checksum;
}

}  // namespace

scanner::scanner(const mapped_queue& queue, bool is_reader)
    : queue_(queue),
      is_reader_(is_reader),
      // Blocks are freed one batch at a time, so a batch must not hold much of a small queue.
      batch_limit_(std::min(batch::target_size, queue.geometry().limit() / 8)),
      blocks_(queue, is_reader),
      // `reported` counts the records whose loss has been reported. Damage could make that count
      // too high, which would hide future losses. So limit it to `refused`, the number of records
      // for which the queue had no room.
      reported_(
          std::min(queue.header().reported.load(relaxed), queue.header().refused.load(relaxed))) {
  // Numbering continues from `released`, the first undelivered number, which is never above
  // `next_seq`. If one of the two is damaged, the other is used instead.
  const std::uint64_t released = queue.header().released.load(std::memory_order_acquire);
  const std::uint64_t next = queue.header().next_seq.load(std::memory_order_acquire);
  if (can_count_from(released)) {
    start_seq_ = (can_count_from(next) ? std::min(released, next) : released) & number_mask;
    next_seq_ = start_seq_ = std::max<std::uint64_t>(start_seq_, 1);
  } else if (can_count_from(next)) {
    number_from(next & number_mask);
  }
}

std::uint64_t scanner::load_ticket() const {
  // Pairs with the fetch_add in lane_writer::take_ticket().
  return queue_.header().ticket.load(std::memory_order_acquire) & number_mask;
}

void scanner::start_round() {
  if (is_reader_ && has_later_entries()) {
    queue_.header().ticket.fetch_add(1, std::memory_order_acq_rel);
  }
  // An observer, such as `logchute dump`, may not increment the ticket counter. So it also takes
  // entries that have the counter's current value.
  round_ticket_ = load_ticket() + (is_reader_ ? 0 : 1);
  // Scan until no new entry is found. One scan is not enough, because a busy writer may read the
  // ticket counter without incrementing it. Such a writer can commit an entry with an old ticket to
  // a block that the scan has just passed. The scan would miss that entry, but could find a later
  // entry in another block. The loop ends, because each writer can add at most one such entry.
  for (int looks = 0; blocks_.refresh(steps_, layout::ticket_tag | round_ticket_) &&
                      looks < (is_reader_ ? 1000 : 1);
       ++looks) {
  }
  round_over_ = false;
}

batch scanner::take() {
  batch_ = {.first_seq = next_seq_, .reported = reported_};
  ++batch_number_;
  passed_.clear();
  copy_size_ = 0;
  batch_closed_ = false;

  std::uint64_t last = (layout::ticket_tag | round_ticket_) - 1;
  while (steps_.run(last, *this)) {
    // A ticket above the counter's value must be damaged. Take its entry now, or the entry would
    // wait for ever.
    round_over_ = steps_.empty() || steps_.first_key() <= (layout::ticket_tag | load_ticket());
    if (round_over_) break;
    last = steps_.first_key();
  }

  batch_.next_seq = next_seq_;
  batch_.copy_size = copy_size_;
  for (batch::block_range& range : batch_.ranges) {
    range.end = blocks_.find(range.block)->position();
  }
  if (is_reader_ && !batch_.ranges.empty()) {
    queue_.header().reported.store(reported_, relaxed);
    queue_.header().next_seq.store(layout::stamp_tag | next_seq_, std::memory_order_release);
    LOGCHUTE_CRASH_POINT("read.taken");
  }
  return std::move(batch_);
}

bool scanner::has_room_for(std::uint64_t size, std::uint64_t growth) {
  if (batch_closed_ || (batch_.size != 0 && copy_size_ + size + growth > batch_limit_))
    return false;
  batch_.size += size;
  copy_size_ += size + growth;
  return true;
}

LOGCHUTE_ALWAYS_INLINE void scanner::include(block_cursor& cursor, block_position from) {
  block_watch::watched& block = watched(cursor);
  if (block.batch == batch_number_) return;
  block.batch = batch_number_;
  batch_.ranges.push_back({block.block(), block.readable(), from, {}});
}

LOGCHUTE_ALWAYS_INLINE void scanner::stamp(char* entry, std::uint64_t order) const {
  if (!is_reader_) return;
  // The release order makes a stamp visible only after all earlier stamps and changes to the entry.
  // The cast is needed because Xcode has no std::atomic_ref before 16.3.
  reinterpret_cast<layout::atomic64*>(entry)->store(order, std::memory_order_release);
  LOGCHUTE_CRASH_POINT("read.stamped");
}

void scanner::give_number(const block_cursor& step) {
  if (const std::uint64_t order = step.header().order;
      can_count_from(order) && (order & number_mask) >= next_seq_) [[unlikely]] {
    next_seq_ = (order & number_mask) + 1;
  } else {
    next_seq_ = std::max(next_seq_, floor_);
    stamp(step.start(), layout::stamp_tag | (next_seq_++ & number_mask));
  }
}

LOGCHUTE_ALWAYS_INLINE void scanner::take_run(block_cursor& cursor, std::uint64_t bound) {
  if (batch_closed_ || next_seq_ < floor_ || watched(cursor).has_damage) return;
  const block_position from = cursor.position();
  std::uint64_t seq = next_seq_;
  std::uint64_t size = batch_.size;
  std::uint64_t copy_size = copy_size_;
  cursor.advance_while(layout::ticket_tag, std::min(bound, layout::ticket_tag | number_mask),
                       [&](char* start, const entry_header& header) {
                         const std::uint64_t copied = entry_size(header.size) + growth_of(header);
                         if (copy_size + copied > batch_limit_) return false;
                         copy_size += copied;
                         size += entry_size(header.size);
                         // Entries vary in size, so the hardware cannot predict the next address.
                         platform::prefetch_for_writing(start + 8 * entry_size(header.size));
                         stamp(start, layout::stamp_tag | (seq++ & number_mask));
                         passed_.push_back(start);
                         return true;
                       });
  if (seq != next_seq_) include(cursor, from);
  next_seq_ = seq;
  batch_.size = size;
  copy_size_ = copy_size;
}

bool scanner::take_step(block_cursor& step) {
  constexpr std::uint64_t notice_size = 128;
  if (step.damaged() != 0) {
    if (!has_room_for(notice_size)) return false;
    include(step, step.position());
    batch_.damaged += step.damaged();
    watched(step).has_damage = true;
    batch_closed_ = step.ends_block();
    return true;
  }

  const entry_header& header = step.header();
  const bool stamped = layout::is_stamp(header.order);
  if (stamped && (header.order & number_mask) < start_seq_) {
    if (batch_closed_) return false;
    include(step, step.position());
    passed_.push_back(step.start());
    return true;
  }

  const bool chained = (header.flags & entry_flag::chained) != 0;
  const auto chain = chained ? load<layout::chain_body>(step.body()) : layout::chain_body{};
  const std::uint64_t size =
      header.kind == entry_kind::loss
          ? notice_size
          : entry_size(chained ? std::min<std::uint64_t>(chain.size, queue_.geometry().limit() / 2)
                               : header.size);
  if (!has_room_for(size, growth_of(header))) return false;
  include(step, step.position());
  passed_.push_back(step.start());

  if ((header.flags & entry_flag::only_for_report) != 0) {
    stamp(step.start(), layout::void_stamp);
    return true;
  }
  if (chained) take_chain(chain);
  if (!chained && watched(step).has_damage && lacks_a_definition(step)) ++batch_.damaged;
  if (header.kind == entry_kind::loss) {
    const auto total = load<loss_body>(step.body()).total;
    if (!stamped && total <= reported_) {
      stamp(step.start(), layout::void_stamp);
      return true;
    }
    if (!stamped && is_reader_) store(step.body() + offsetof(loss_body, count), total - reported_);
    reported_ = std::max(reported_, std::min(total, queue_.header().refused.load(relaxed)));
  }
  give_number(step);
  return true;
}

// Adds a large record's chain to the batch. A damaged chain is left out, and copy_out() then
// reports its record as lost.
void scanner::take_chain(const layout::chain_body& body) {
  const layout::geometry& geometry = queue_.geometry();
  batch::chain chain{body, {}};
  const std::uint32_t count = body.size <= geometry.limit() / 2 ? geometry.links_for(body.size) : 0;
  // Each link must have a higher block number than the previous link, so damage cannot cause a
  // cycle.
  for (std::uint32_t link = body.first;
       chain.links.size() < count && link < geometry.blocks &&
       (chain.links.empty() || link > chain.links.back()) && !blocks_.knows(link) &&
       queue_.word(link).state() == block_state::claimed &&
       queue_.block(link).ticket.load(relaxed) == body.ticket && queue_.back(link, 1, false);
       link = queue_.block(link).next.load(relaxed)) {
    chain.links.push_back(link);
  }

  const bool whole = count != 0 && chain.links.size() == count &&
                     (queue_.checksum_size() == 0 || checksum_of(queue_, chain) == body.checksum);
  for (const std::uint32_t link : chain.links) {
    if (whole) blocks_.know(link);
    // The reader takes over the link, so that the link can be freed while its writer is alive.
    if (is_reader_) {
      queue_.block(link).word.store(layout::block_word(block_state::claimed).bits(), relaxed);
      LOGCHUTE_CRASH_POINT("read.link_adopted");
    }
  }
  if (whole) {
    batch_.chains.push_back(std::move(chain));
  } else {
    ++batch_.damaged;
  }
}

}  // namespace logchute
