#include "shared/queue/batch.h"

#include "shared/queue/merge.h"

namespace logchute {
namespace {

constexpr std::string_view damage = "the queue's bytes were damaged";

class copier {
 public:
  copier(const mapped_queue& queue, const batch& records, byte_buffer& out)
      : queue_(queue), batch_(records), out_(out) {}

  void copy(const block_cursor& step) {
    if (step.damaged() != 0) [[unlikely]] {
      // Damage at the end of a block has no key to trust, but the scanner ended the batch with it.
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
    if (header.order < batch_.first_seq) return;  // void, or delivered by an earlier reader

    if (header.kind == entry_kind::loss) [[unlikely]] {
      if (!copy_loss(header.order, load<loss_body>(step.body()), stamped)) return;
    } else if ((header.flags & entry_flag::chained) != 0) [[unlikely]] {
      copy_chain(header, load<layout::chain_body>(step.body()).ticket);
    } else {
      put(append_entry(out_, header), {step.body(), header.size});
    }
    next_seq_ = header.order + 1;
  }

  void finish() {
    if (damaged_last_ != 0) append_loss(out_, next_seq_, loss_now(damaged_last_), damage);
  }

 private:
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
    const std::size_t size_before = out_.size();
    if (next_chain_ < batch_.chains.size() && batch_.chains[next_chain_].body.ticket == ticket) {
      const batch::chain& chain = batch_.chains[next_chain_++];
      header.size = chain.body.size;
      header.flags &= static_cast<std::uint8_t>(~entry_flag::chained);
      char* to = append_entry(out_, header);
      std::uint64_t checksum = 0;
      std::uint32_t left = header.size;
      for (const std::uint32_t link : chain.links) {
        const std::uint32_t size = std::min(left, queue_.geometry().block_size);
        put(to, {queue_.data(link), size});
        if (queue_.checksum_size() != 0) checksum = hash({to, size}, checksum);
        to += size;
        left -= size;
      }
      if (checksum == chain.body.checksum) return;
    }
    out_.end_at(out_.view().data() + size_before);
    append_loss(out_, header.order, loss_now(1), damage);
  }

  const mapped_queue& queue_;
  const batch& batch_;
  byte_buffer& out_;
  std::uint64_t next_seq_ = batch_.first_seq;
  std::uint64_t reported_ = batch_.reported;
  std::uint64_t damaged_last_ = 0;
  std::size_t next_chain_ = 0;
};

}  // namespace

void copy_out(const mapped_queue& queue, const batch& records, byte_buffer& out) {
  out.room(static_cast<std::size_t>(records.size));
  std::vector<block_cursor> cursors;
  cursors.reserve(records.stretches.size());
  merge steps;
  for (const batch::stretch& stretch : records.stretches) {
    block_cursor& cursor =
        cursors.emplace_back(queue, stretch.block, stretch.begin, stretch.readable);
    cursor.extend_to(stretch.end);
    steps.add(cursor);
  }
  copier into(queue, records, out);
  steps.run(UINT64_MAX, [&](const block_cursor& step) {
    into.copy(step);
    return true;
  });
  into.finish();
}

}  // namespace logchute
