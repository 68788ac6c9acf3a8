// Registers a writer with a queue, finds blocks for its records, and writes loss notices for the
// records that a full queue has refused.
//
// To lease a block is to get the exclusive use of it. A lane is a shared variable that names the
// block that a group of threads is filling. The reader is normally the collector.
#include "shared/queue/appender.h"

#include "shared/queue/description.h"
#include "shared/util/errno_keeper.h"

namespace logchute {
namespace {

using layout::block_state;
using layout::block_word;

// A writer wakes an idle collector when about this many bytes of records are waiting.
constexpr std::uint32_t usual_backlog = 2 * MiB;
// How long a forked child's first write waits for the collector to start watching the child.
constexpr std::chrono::milliseconds longest_wait_in_child{2};

// Returns the size of the largest record that fits in one block together with a loss notice.
std::uint32_t max_inline_for(const mapped_queue& queue) {
  return queue.geometry().block_size - 2 * queue.checksum_size() -
         static_cast<std::uint32_t>(sizeof(entry_header) + entry_size(sizeof(loss_body)));
}

std::uint32_t max_record_for(const mapped_queue& queue, const quota_allocator& blocks) {
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(
      std::uint64_t{blocks.usable_blocks()} * queue.geometry().block_size / 2,
      layout::max_record_size));
}

}  // namespace

detail::lane_writer::lane_writer(const mapped_queue& queue)
    : counters_(&queue.header().ticket),
      table_(&queue.block(0).word),
      blocks_(queue.data(0)),
      block_size_(queue.geometry().block_size),
      unchecksummed_room_(queue.checksum_size() == 0 ? block_size_ : 0),
      forks_(platform::forks),
      reachable_(queue.geometry().primary_blocks),
      lane_mask_(queue.geometry().lanes() - 1),
      queue_(queue) {
  using layout::header;
  constexpr std::size_t from = offsetof(header, ticket);
  static_assert(entry_header_size == sizeof(entry_header) &&
                ticket_was_read == entry_flag::ticket_was_read << 8 &&
                8 * words_per_table_row == sizeof(layout::block) &&
                from + 8 * refused_at == offsetof(header, refused) &&
                from + 8 * announced_at == offsetof(header, announced) &&
                from + 8 * largest_at == offsetof(header, largest_record) &&
                from + 8 * deleted_at == offsetof(header, deleted) &&
                from + 8 * lanes_at == offsetof(header, lanes));
}

void detail::lane_writer::wake_reader() const noexcept { queue_.wake_if_asleep(layout::sleep_bit); }

appender::appender(const mapped_queue& queue, const queue_options& options)
    : lane_writer(queue),
      header_(queue.header()),
      max_inline_(max_inline_for(queue)),
      member_(queue),
      allocator_(queue, memory_quota_for(options), requested_limit(options) != 0),
      max_record_(max_record_for(queue, allocator_)) {
  platform::hide_from_thread_sanitizer(this, sizeof *this);
  // Map the first blocks now, so that the first log calls cause no page fault.
  const layout::geometry& geometry = queue.geometry();
  queue.map_pages(geometry.spare_blocks(),
                  std::min<std::uint32_t>(usual_backlog / geometry.block_size,
                                          geometry.primary_blocks - geometry.spare_blocks()));
  const platform::fork_guard guard;
  take_own_id();
}

appender::appender(const mapped_queue& queue, membership::as_reader reader)
    : lane_writer(queue),
      header_(queue.header()),
      max_inline_(max_inline_for(queue)),
      member_(queue, reader),
      allocator_(queue, UINT64_MAX, true),
      max_record_(max_record_for(queue, allocator_)) {
  lane_mask_ = 0;
  const platform::fork_guard guard;
  take_own_id();
}

void appender::write_as(layout::owner_id owner) {
  leased_by_us_.store(block_word(block_state::leased, owner).bits(), relaxed);
  pid_.store(platform::process_id(), relaxed);
}

void appender::take_own_id() {
  write_as(member_.join());
  const std::uint32_t forks = forks_.load(relaxed);
  own_id_at_.store(member_.id_is_reliable() ? forks : forks - 1, std::memory_order_release);
  joined_at_.store(forks, std::memory_order_release);
  if (const auto end = member_.take_previous_end();
      end && !writer_end::try_append(*this, end->body())) {
    count_refusals();
  }
}

void appender::skip_joining() {
  const std::uint32_t forks = forks_.load(relaxed);
  if (joined_at_.load(std::memory_order_acquire) == forks) return;
  write_as(member_.family_id());
  joined_at_.store(forks, std::memory_order_release);
}

void appender::join_anew(bool if_lock_is_lost) {
  const errno_keeper keeper;
  const bool done = platform::unless_forking([&] {
    const platform::fork_guard guard;
    if (joined_at_.load(relaxed) != forks_.load(relaxed) ||
        (if_lock_is_lost && member_.lost_lock())) {
      take_own_id();
    }
  });
  // `done` is false while a fork is in progress. This process cannot take a writer id of its own
  // during a fork, so it writes with the id that parent and child share. Another thread may have
  // just set a new id, but overwriting that id does no harm, since the shared id is always valid.
  if (!done && !if_lock_is_lost) write_as(member_.family_id());
  if (done && !if_lock_is_lost) member_.wait_until_watched(longest_wait_in_child);
}

bool appender::has_room_to_spare() const {
  const layout::geometry& geometry = queue_.geometry();
  std::uint32_t in_use = 0;
  for (const atomic64& word : queue_.taken().first((geometry.primary_blocks + 63) / 64)) {
    in_use += std::popcount(word.load(relaxed));
  }
  return in_use <= std::max(std::min(geometry.primary_blocks / 2, geometry.blocks / 16), 2U);
}

// Wakes an idle reader if many records are waiting. Writers always claim the lowest unused block,
// so a high number in `claimed` means that many blocks are in use.
void appender::wake_if_backlog(std::uint32_t claimed) const {
  const layout::geometry& geometry = queue_.geometry();
  const std::uint32_t usual =
      std::min(usual_backlog / geometry.block_size, geometry.primary_blocks / 4);
  if (claimed >= geometry.spare_blocks() + usual && header_.reader_idle.load(relaxed) != 0 &&
      header_.reader_idle.exchange(0, relaxed) != 0) {
    queue_.wake_reader();
  }
}

std::optional<appender::lease> appender::lease_slowly(const write_context& write,
                                                      std::uint32_t bytes, bool urgent) {
  const errno_keeper keeper;
  std::optional<lease> held;
  bool with_loss = false;
  const bool found =
      persist(write.policy, 1, urgent, [&](reach how_far, std::uint32_t leave_unused) {
        with_loss = loss_pending();
        held = try_lease(write, bytes + (with_loss ? footprint(sizeof(loss_body)) : 0), how_far,
                         leave_unused);
        return held.has_value();
      });
  if (!found) {
    if (write.policy.counts_refusal) count_refusals();
  } else if (with_loss) {
    put_loss(*held, write.owner());
  }
  return held;
}

std::optional<appender::lease> appender::try_lease(const write_context& write, std::uint32_t bytes,
                                                   reach how_far, std::uint32_t leave_unused) {
  const layout::geometry& geometry = queue_.geometry();
  const auto note_backed = [&](std::uint32_t block) {
    std::uint32_t reachable = reachable_.load(relaxed);
    while (block >= reachable &&
           !reachable_.compare_exchange_weak(reachable, block + 1, std::memory_order_acq_rel)) {
    }
  };

  lease held;
  layout::atomic32* lane = nullptr;
  const auto lane_names_a_block = [&] {
    const std::uint32_t hint = lane->load(relaxed);
    if (!queue_.has_row(hint) || (hint < geometry.spare_blocks() && how_far != reach::spare)) {
      return false;
    }
    if (hint >= reachable_.load(relaxed) && queue_.word(hint).state() == block_state::open &&
        queue_.back(hint, 1, true)) {
      note_backed(hint);
    }
    return true;
  };
  for (std::uint32_t tried = 0; tried <= lane_mask_; ++tried, ++thread_lane) {
    lane = how_far == reach::spare ? &header_.spare_lane : &own_lane();
    if (!lane_names_a_block()) break;
    if (lease_from(*lane, bytes, block_size_, write.leased_by, held)) return held;
    const bool full = held.word.used() + bytes > geometry.block_size;
    const block_state state = held.word.state();
    if (state != block_state::leased && (state != block_state::open || full)) break;
  }

  std::uint32_t block = 0;
  if (!allocator_.claim({&block, 1}, write.owner(), how_far, leave_unused, lane->load(relaxed)))
    return {};
  // Claiming a block can take a system call, and another writer may give the lane a new block
  // meanwhile. Then use the other writer's block. If our block replaced it in the lane, the other
  // block would stay nearly empty until the reader frees it.
  if (lane_names_a_block() && lease_from(*lane, bytes, block_size_, write.leased_by, held)) {
    give_back(queue_, block, block_state::free);
    return held;
  }
  note_backed(block);
  wake_if_backlog(block);
  const lease fresh = start_block(block, write.owner());
  lane->store(block, relaxed);
  LOGCHUTE_CRASH_POINT("block.in_lane");

  // Mark the lane's old block as sealed (complete). Sealing only saves the reader from checking the
  // block again, so a failure here does no harm.
  if (std::uint64_t seen = held.word.bits(); held.word.state() == block_state::open) {
    queue_.block(held.block)
        .word.compare_exchange_strong(seen, held.word.as(block_state::sealed).bits(), relaxed);
    LOGCHUTE_CRASH_POINT("block.sealed");
  }
  return fresh;
}

appender::lease appender::start_block(std::uint32_t block, layout::owner_id owner) {
  layout::block& entry = queue_.block(block);
  entry.ticket.store(header_.ticket.load(std::memory_order_acquire) & layout::number_mask, relaxed);
  entry.word.store(block_word(block_state::leased, owner).bits(), std::memory_order_release);
  for (std::uint32_t offset = 0; offset < 512; offset += 64) {
    platform::prefetch_for_writing(queue_.data(block) + offset);
  }
  return {block, block_word(block_state::open), &entry.word, queue_.data(block)};
}

// Commits a loss notice, and keeps the lease. The notice holds a running total, so it does no harm
// if several writers report the same refusals.
void appender::put_loss(lease& held, layout::owner_id owner) {
  std::uint64_t announced = header_.announced.load(relaxed);
  loss_body loss = loss_now(0);
  loss.total = header_.refused.load(relaxed);
  put_entry(held, {entry_kind::loss}, sizeof loss, [&](char* body) { store(body, loss); });
  held.word_at->store(held.word.as(block_state::leased, owner).bits(), std::memory_order_release);
  LOGCHUTE_CRASH_POINT("loss.committed");
  // The release order makes sure that a reader that sees the new value of `announced` also sees the
  // loss notice.
  header_.announced.compare_exchange_strong(announced, loss.total, std::memory_order_release,
                                            relaxed);
}

void appender::announce_loss() {
  if (!loss_pending()) return;
  const wait_policy never_waits;
  const write_context write(*this, never_waits);
  auto held = try_lease(write, footprint(sizeof(loss_body)), reach::reserve, 0);
  if (!held) held = try_lease(write, footprint(sizeof(loss_body)), reach::spare, 0);
  if (!held) return;
  put_loss(*held, write.owner());
  commit(*held, 0);
}

void appender::count_refusals(std::uint64_t count) {
  header_.refused.fetch_add(count, relaxed);
  LOGCHUTE_CRASH_POINT("loss.counted");
  queue_.wake_if_asleep(header_.ticket.load(relaxed));
}

bool appender::append(envelope what, const wait_policy& policy,
                      std::span<const std::string_view> pieces) {
  const write_context write(*this, policy);
  std::uint64_t size = 0;
  for (const std::string_view piece : pieces) size += piece.size();
  if (size <= max_inline_) {
    return append(write, what, static_cast<std::uint32_t>(size), [&](char* to) {
      for (const std::string_view piece : pieces) to = put(to, piece);
    });
  }
  const errno_keeper keeper;
  if (size <= max_record_)
    return append_chain(write, what, pieces, static_cast<std::uint32_t>(size));
  if (policy.counts_refusal) count_refusals();
  return false;
}

}  // namespace logchute
