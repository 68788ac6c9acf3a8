// Writes a record that is too large for one block of the queue.
#include <array>
#include <vector>

#include "shared/queue/appender.h"

namespace logchute {

using layout::block_state;

// The record is first copied into a chain (a linked list) of blocks of its own. Only then does the
// writer take the exclusive use of a shared block, for a small entry that points to the chain. So a
// large record delays no other record.
bool appender::append_chain(const write_context& write, envelope what,
                            std::span<const std::string_view> pieces, std::uint32_t size) {
  const std::uint32_t block_size = queue_.geometry().block_size;
  // A short chain needs no heap memory, so a signal handler may write one.
  const std::uint32_t count = queue_.geometry().links_for(size);
  std::array<std::uint32_t, 32> few{};
  std::vector<std::uint32_t> many(count > few.size() ? count : 0);
  const std::span<std::uint32_t> links(many.empty() ? few.data() : many.data(), count);
  if (!persist(write.policy, count, what.urgent, [&](reach how_far, std::uint32_t leave_unused) {
        return allocator_.claim(links, write.owner(), how_far, leave_unused);
      })) {
    if (write.policy.counts_refusal) count_refusals();
    return false;
  }

  layout::chain_body chain{
      .ticket = header_.ticket.fetch_add(1, std::memory_order_acq_rel) & layout::number_mask,
      .checksum = 0,
      .first = links.front(),
      .size = size};
  std::string_view piece;
  for (std::size_t i = 0; i < links.size(); ++i) {
    char* const start = queue_.data(links[i]);
    char* const end = start + std::min<std::uint64_t>(block_size, size - i * block_size);
    for (char* to = start; to != end;) {
      for (; piece.empty(); pieces = pieces.subspan(1)) piece = pieces.front();
      const std::string_view part = piece.substr(0, static_cast<std::size_t>(end - to));
      to = put(to, part);
      piece.remove_prefix(part.size());
    }
    if (queue_.checksum_size() != 0) chain.checksum = hash({start, end}, chain.checksum);
    layout::block& link = queue_.block(links[i]);
    link.ticket.store(chain.ticket, relaxed);
    link.next.store(i + 1 < links.size() ? links[i + 1] : layout::no_block, relaxed);
    LOGCHUTE_CRASH_POINT("chain.link_filled");
  }

  // Mark the small entry as urgent, so that it may use a block that is reserved for error records.
  // Otherwise the work of copying the record could be wasted.
  const envelope head{what.kind, static_cast<std::uint8_t>(what.flags | entry_flag::chained), true};
  const auto free_links = [&] {
    for (const std::uint32_t link : links) give_back(queue_, link, block_state::free);
  };
  try {
    if (append(write, head, sizeof chain, [&](char* body) { store(body, chain); })) {
      note_size(size);
      wake_if_backlog(links.back());
      return true;
    }
  } catch (const queue_moved&) {
    free_links();
    throw;
  }
  free_links();
  return false;
}

}  // namespace logchute
