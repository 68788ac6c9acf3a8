// Copies a batch of records out of the queue, in order. The scanner (scanner.h) has already chosen
// the records and numbered them. A large record is stored in a list of blocks, which is called a
// chain.
#include "shared/queue/batch.h"

#include "shared/queue/merge.h"

namespace logchute {
namespace {

constexpr std::string_view damage = "the queue's bytes were damaged";

// Copies an entry to `to`, and returns the end of the copy. The copy's padding is cleared, because
// the padding in the block may hold old text.
LOGCHUTE_ALWAYS_INLINE char* copy_entry(char* to, std::uint64_t seq, const entry_header& header,
                                        const char* body) {
  char* const end = to + entry_size(header.size);
  store(end - 8, std::uint64_t{0});
  put(put_header(to, {seq, header.size, header.kind, header.flags, 0}), {body, header.size});
  return end;
}

class copier {
 public:
  copier(const mapped_queue& queue, const batch& records, byte_buffer& out,
         const expand_function& expand, kept_calls* kept)
      : queue_(queue), batch_(records), out_(out), expand_(expand), kept_(kept) {}

  void take_run(block_cursor& cursor, std::uint64_t bound) {
    const call_surroundings block = cursor.surroundings(identity_for_caches());
    std::uint64_t next_seq = next_seq_;
    cursor.advance_while(layout::stamp_tag | batch_.first_seq,
                         std::min(bound, layout::stamp_tag | layout::number_mask),
                         [&](const char* start, const entry_header& header) {
                           const std::uint64_t seq = header.order & layout::number_mask;
                           next_seq = seq + 1;
                           platform::prefetch(start + 1024);
                           if (expands(header)) {
                             expand(seq, header, start + sizeof header, block);
                           } else {
                             copy_plain(seq, header, start + sizeof header);
                           }
                           return true;
                         });
    next_seq_ = next_seq;
  }

  bool take_step(const block_cursor& step) {
    copy(step);
    return true;
  }

  void finish() {
    if (damaged_last_ != 0) append_loss(out_, next_seq_, loss_now(damaged_last_), damage);
  }

 private:
  // Returns the queue's identity for use in cache keys. For a deleted queue it returns 0, which
  // turns caching off. A deleted queue may count the reuses of its blocks from 0 again, so that
  // count no longer identifies a block's contents.
  [[nodiscard]] std::uint64_t identity_for_caches() const {
    return queue_.marked_deleted() ? 0 : queue_.identity();
  }
  [[nodiscard]] bool expands(const entry_header& header) const {
    return header.kind == entry_kind::call || (header.kind == entry_kind::deferred && expand_);
  }
  LOGCHUTE_ALWAYS_INLINE void expand(std::uint64_t seq, const entry_header& header,
                                     const char* body, const call_surroundings& block) {
    const entry unformatted{{seq, header.size, header.kind, header.flags, 0}, {body, header.size}};
    if (kept_ != nullptr && header.kind == entry_kind::call && block.queue_identity != 0 &&
        append_known_call(unformatted, kept_->bytes, kept_->definitions)) {
      return;
    }
    expand_ ? expand_(unformatted, block, out_) : append_call(unformatted, block, out_);
  }

  LOGCHUTE_ALWAYS_INLINE void copy_plain(std::uint64_t seq, const entry_header& header,
                                         const char* body) {
    char* const to = out_.room(static_cast<std::size_t>(entry_size(header.size)));
    for (std::size_t ahead = 1024; ahead < 1024 + 192; ahead += 64) {
      platform::prefetch(body + ahead + 64);
      platform::prefetch_for_writing(to + ahead);
    }
    out_.end_at(copy_entry(to, seq, header, body));
  }

  void copy(const block_cursor& step) {
    if (step.damaged() != 0) [[unlikely]] {
      // If the damage reaches the end of its block, no later entry shows where the lost records
      // belong in the order. The scanner has ended the batch here, so finish() reports the loss at
      // the batch's end.
      if (step.ends_block()) {
        damaged_last_ += step.damaged();
      } else {
        append_loss(out_, next_seq_, loss_now(step.damaged()), damage);
      }
      return;
    }
    entry_header header = step.header();
    const bool stamped = layout::is_stamp(header.order);
    header.order = stamped ? header.order & layout::number_mask : next_seq_;
    header.index = 0;
    // Skip an entry that the scanner has marked as needing no delivery, or that an earlier reader
    // has delivered.
    if (header.order < batch_.first_seq) return;
    if ((header.flags & entry_flag::only_for_report) != 0) return;

    if (header.kind == entry_kind::loss) [[unlikely]] {
      if (!copy_loss(header.order, load<loss_body>(step.body()), stamped)) return;
    } else if ((header.flags & entry_flag::chained) != 0) [[unlikely]] {
      copy_chain(header, load<layout::chain_body>(step.body()).ticket);
    } else if (expands(header)) {
      expand(header.order, header, step.body(), step.surroundings(identity_for_caches()));
    } else {
      copy_plain(header.order, header, step.body());
    }
    next_seq_ = header.order + 1;
  }

  bool copy_loss(std::uint64_t seq, loss_body loss, bool stamped) {
    if (!stamped) {
      if (loss.total <= reported_) return false;
      loss.count = loss.total - reported_;
    }
    reported_ = std::max(reported_, loss.total);
    append_loss(out_, seq, loss, no_room);
    return true;
  }

  void copy_chain(entry_header header, std::uint64_t ticket) {
    // The wanted chain may not be the next in the list: `logchute dump` skips entries that have
    // been delivered meanwhile, but their chains are still listed.
    std::size_t at = next_chain_;
    while (at != batch_.chains.size() && batch_.chains[at].body.ticket != ticket) ++at;
    if (at == batch_.chains.size()) return append_loss(out_, header.order, loss_now(1), damage);
    const batch::chain& chain = batch_.chains[at];
    next_chain_ = at + 1;
    header.size = chain.body.size;
    header.flags &= static_cast<std::uint8_t>(~entry_flag::chained);
    // An unformatted record must be joined in `whole` before it is formatted. This is rare: a large
    // record is unformatted only if it was copied to this queue from a deleted queue.
    byte_buffer whole;
    char* const body = append_entry(expands(header) ? whole : out_, header);
    char* to = body;
    chain.each_piece(queue_, [&](std::string_view piece) { to = put(to, piece); });
    if (expands(header)) expand(header.order, header, body, {whole.view().data()});
  }

  const mapped_queue& queue_;
  const batch& batch_;
  byte_buffer& out_;
  const expand_function& expand_;
  kept_calls* const kept_;
  std::uint64_t next_seq_ = batch_.first_seq;
  std::uint64_t reported_ = batch_.reported;  // how many refused records have been reported so far
  // Records lost to damage at a block's end; finish() reports them.
  std::uint64_t damaged_last_ = 0;
  std::size_t next_chain_ = 0;
};

}  // namespace

void copy_out(const mapped_queue& queue, const batch& records, byte_buffer& out,
              const expand_function& expand, kept_calls* kept) {
  out.room(static_cast<std::size_t>(
      records.copy_size + std::min<std::uint64_t>(records.copy_size, queue.geometry().block_size)));
  std::vector<block_cursor> cursors;
  cursors.reserve(records.ranges.size());
  merge steps;
  for (const batch::block_range& range : records.ranges) {
    block_cursor& cursor = cursors.emplace_back(queue, range.block, range.begin, range.readable);
    cursor.extend_to(range.end);
    steps.add(cursor);
  }
  copier into(queue, records, out, expand, kept);
  steps.run(UINT64_MAX, into);
  into.finish();
}

}  // namespace logchute
