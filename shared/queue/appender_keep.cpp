// Lets a busy thread keep the exclusive use (the lease) of its block between writes, which makes
// its writes cheaper. kept_block.h does the writes themselves.
#include "shared/queue/appender.h"

namespace logchute {

using layout::block_state;
using layout::block_word;

bool appender::lease_for(const write_context& write, detail::kept_block& own, std::uint32_t bytes,
                         bool urgent, lease& held) {
  if (own.capacity_ != 0) {
    const block_word word(own.word_);
    const bool full = word.used() + bytes > own.capacity_;
    if (!full && !loss_pending()) {
      held = {own.block_, word.as(block_state::open), own.word_at_, own.data_};
      return true;
    }
    own.capacity_ = 0;
    own.word_at_->store(word.as(full ? block_state::sealed : block_state::open).bits(),
                        std::memory_order_release);
    LOGCHUTE_CRASH_POINT("kept.released");
  }
  if (!lease_any(write, bytes, urgent, held)) return false;

  const std::uint32_t generation = queue_.block(held.block).generation.load(relaxed);
  // Check whether the thread now has a different block. A block's generation (its count of reuses)
  // can repeat, so an empty block always counts as different.
  if (held.block != own.block_ || generation != own.generation_ || held.word.used() == 0) {
    ++own.epoch_;
    own.block_ = held.block;
    own.generation_ = generation;
    own.checksum_seed_ = checksum_seed(held.block, generation);
    own.data_ = held.data;
    own.word_at_ = held.word_at;
  }
  return true;
}

// If the thread logs often, changes `held` so that the thread keeps the block after the commit.
void appender::keep_if_busy(const write_context& write, detail::kept_block& own, lease& held,
                            std::uint32_t size, std::uint64_t ticket) {
  if (own.capacity_ == 0) {
    if (own.writes_before_keeping_ != 0) {
      --own.writes_before_keeping_;
      return;
    }
    if (!has_own_id() || held.block < queue_.geometry().spare_blocks() || !take_permit(own)) {
      own.writes_before_keeping_ = 64;
      return;
    }
    own.queue_ = &queue_;
    own.counters_ = counters_;
    own.has_checksums_ = checksum_size_ != 0;
    own.capacity_ = queue_.geometry().block_size;
    if (own.next_ticket_ == 0 && header_.read_tickets_until.load(relaxed) == 0) {
      own.next_ticket_ = ticket;
    }
  }
  if (ticket != own.next_ticket_) own.note_other_writer(ticket);
  own.next_ticket_ = ticket + 1;
  // The fast path (kept_block.h) accepts no record that is larger than largest_. Larger records
  // must take this slow path, which updates the queue's statistic of its largest record, and can
  // compute the checksum of a long record.
  constexpr auto quickly_summed = static_cast<std::uint32_t>(detail::largest_quickly_summed - 8);
  own.largest_ =
      std::min(std::max(own.largest_, size), own.has_checksums_ ? quickly_summed : UINT32_MAX);
  held.word = held.word.as(block_state::leased, write.owner());
  own.word_ = held.word.bits();
}

bool appender::take_permit(detail::kept_block& own) {
  const layout::geometry& geometry = queue_.geometry();
  for (int tried = 0; tried < 8; ++tried, ++own.permit_) {
    if (own.permit_ >= geometry.permits()) own.permit_ = 0;
    layout::atomic32& permit = queue_.block(own.permit_).permit;
    std::uint32_t seen = permit.load(relaxed);
    const std::uint32_t named = seen - 1;
    if ((!queue_.has_row(named) || named == own.block_ ||
         queue_.word(named).state() != block_state::leased) &&
        permit.compare_exchange_strong(seen, own.block_ + 1, relaxed)) {
      return true;
    }
  }
  return false;
}

void appender::release(detail::kept_block& own) {
  if (own.capacity_ != 0) {
    own.word_at_->store(block_word(own.word_).as(block_state::open).bits(),
                        std::memory_order_release);
  }
  own.forget();
}

}  // namespace logchute
