// The reading side of a queue: take a batch of records, deliver it, and release its space.
//
// A writer "leases" a block, which gives it exclusive use of the block, and takes a "ticket", the
// record's order number, from a shared counter. The reader works in "rounds": it loads that
// counter, and takes the finished records with lower tickets. A "sweep" cleans up after dead
// writers and frees idle blocks. A "loss notice" is a record that says how many records a full
// queue refused.
#include "shared/queue/drain.h"

#include "shared/queue/observer.h"
#include "shared/queue/storage.h"
#include "shared/util/paths.h"

namespace logchute {
namespace {

using namespace std::chrono_literals;

constexpr auto sweep_interval = 1s;
// The reader sleeps at most this long, in case a writer dies between its commit and its wake-up.
constexpr auto longest_sleep = 500ms;

platform::byte_lock become_reader(const mapped_queue& queue) {
  if (auto lock = queue.lock(layout::lock_byte::owner(layout::reader_id))) return std::move(*lock);
  const std::uint32_t pid = queue.header().reader_pid.load(relaxed);
  throw queue_busy(queue.name().label() + " already has a reader" +
                   (pid != 0 ? ", process " + std::to_string(pid) : "") +
                   "; stop that one, wait for it with --standby, or watch with `logchute tail" +
                   queue.name().option() + '`');
}

// Removes the temporary files of processes that died while creating this queue. The queue exists
// now, so no such file can still become the queue.
void remove_drafts(const std::string& path) {
  const std::string prefix = path + std::string(platform::draft_suffix);
  each_in_folder(to_path(path).parent_path(), [&](const std::string& found) {
    std::error_code ignored;
    if (found.starts_with(prefix)) std::filesystem::remove(os_path(found), ignored);
  });
}

}  // namespace

drain::drain(const mapped_queue& queue, std::optional<platform::byte_lock> lock)
    : queue_(queue),
      header_(queue.header()),
      lock_(std::move(lock)),
      scanner_(queue, true),
      reclaimer_(queue, scanner_.blocks()),
      announcer_(queue, membership::as_reader{}) {}

drain::drain(const mapped_queue& queue, without_lock) : drain(queue, std::nullopt) {}

drain::drain(const mapped_queue& queue) : drain(queue, become_reader(queue)) {
  header_.watching_lock.store(0);
  header_.watching_pid.store(platform::process_id());
  header_.deferring_pid.store(platform::process_id());
  header_.reader_pid.store(platform::process_id());
  const bool started_by_a_sink = (header_.start_attempt.fetch_and(~std::uint64_t{1}) & 1) != 0;
  if (!started_by_a_sink) header_.start_command.store(0);
  header_.ticket.fetch_and(~layout::sleep_bit, relaxed);
  remove_drafts(queue.name().path);
  LOGCHUTE_CRASH_POINT("read.attached");
}

drain::~drain() {
  // The first sweep ends a dead writer's lease. The next two find the block idle, and free it.
  for (int sweeps = 0; sweeps < 3; ++sweeps) reclaimer_.sweep();
  reclaimer_.trim_reserve(true);
  if (!lock_ || (!queue_.has_writers() && !has_waiting(queue_) &&
                 !queue_.locked(layout::lock_byte::observers))) {
    give_back_all_storage(queue_, layout::reader_id);
    give_back_reserve_table(queue_);
  }
  // Clear the pid only after the work above. When a writer sees that a deleted queue has no reader,
  // it may start to copy the records to the new queue.
  header_.reader_pid.store(0);
  header_.deferring_pid.store(0);  // in a container, the next reader may have the same pid
  header_.watching_pid.store(0);
}

void drain::start_round() {
  // Load this before scanning, so that any later wake-up ends the next wait at once.
  wakeups_seen_ = header_.wakeups.load(std::memory_order_acquire);
  if (const auto now = clock::now(); now >= next_sweep_) {
    next_sweep_ = now + sweep_interval;
    reclaimer_.sweep();
    reclaimer_.trim_reserve(false);
  }
  // Write a loss notice only after every batch has been released. Until then the queue may still be
  // full and refuse more records. The next notice that a writer appends counts all those records.
  if (outstanding_ == 0) announcer_.announce_loss();
  // `announced` counts the refused records that have a loss notice in the queue. Load it before the
  // scan starts, so that the scan finds all of those notices.
  const std::uint64_t announced = header_.announced.load(std::memory_order_acquire);
  scanner_.start_round();
  round_covers_losses_ = announced >= header_.refused.load(relaxed);
  for (const std::uint32_t block : scanner_.blocks().take_newly_sealed()) {
    if (scanner_.blocks().find(block)->finished()) reclaimer_.retire(block);
  }
}

std::optional<batch> drain::take() {
  if (scanner_.round_over()) start_round();
  batch next = scanner_.take();
  if (scanner_.round_over()) {
    reclaimer_.free_orphans();
    const std::uint64_t ticket = scanner_.round_ticket();
    if (completed_ != ticket) next.completes = completed_ = ticket;
    if (round_covers_losses_ && flushed_ != ticket) next.flushes = flushed_ = ticket;
  }
  if (next.ranges.empty() && !next.completes && !next.flushes) return {};
  ++outstanding_;
  last_news_ = {};
  return next;
}

void drain::release(const batch& delivered) {
  // Record how far delivery has got before freeing any block. If we crash in between, the next
  // reader then skips the delivered records that are still in the blocks.
  release_below(delivered.next_seq);
  LOGCHUTE_CRASH_POINT("release.numbered");
  if (delivered.damaged != 0) header_.damaged.fetch_add(delivered.damaged, relaxed);

  for (const batch::chain& chain : delivered.chains) {
    for (const std::uint32_t link : chain.links) reclaimer_.retire(link);
  }
  for (const batch::block_range& range : delivered.ranges) {
    block_watch::watched& block = *scanner_.blocks().find(range.block);
    block.released = range.end.offset;
    if (block.sealed && block.finished()) {
      reclaimer_.retire(range.block);
    } else {
      queue_.block(range.block).released.store(block.released, relaxed);
    }
  }
  if (delivered.flushes) header_.flushed.store(*delivered.flushes, std::memory_order_release);
  outstanding_ -= delivered.parts;
}

bool drain::has_news() const {
  return scanner_.has_later_entries() ||
         (header_.ticket.load(relaxed) & layout::number_mask) != scanner_.round_ticket();
}

void drain::pause(std::chrono::nanoseconds time) {
  queue_.wait_for_wakeup(wakeups_seen_, time);
  wakeups_seen_ = header_.wakeups.load(std::memory_order_acquire);
}

void drain::pause_while_idle(std::chrono::nanoseconds time) {
  header_.reader_idle.store(1, relaxed);
  LOGCHUTE_CRASH_POINT("read.idle");
  pause(time);
  header_.reader_idle.store(0, relaxed);
}

void drain::sleep(std::chrono::nanoseconds timeout) {
  timeout = std::min<std::chrono::nanoseconds>(timeout, longest_sleep);
  // No wake-up is missed. The last scan saw every write that had taken a ticket, as finished or in
  // progress. A later write has either changed the ticket counter already, or will find the
  // counter's sleep_bit set and wake the reader.
  if (scanner_.blocks().saw_lease()) {
    // A write in progress will not wake the reader, so sleep only briefly. The write ends within
    // nanoseconds, unless its process has been stopped.
    const auto now = clock::now();
    if (last_news_ == clock::time_point()) last_news_ = now;
    timeout = std::min<std::chrono::nanoseconds>(timeout, 50us + (now - last_news_) / 4);
  }
  const std::uint64_t ticket =
      header_.ticket.fetch_or(layout::sleep_bit, std::memory_order_acq_rel);
  if ((ticket & layout::number_mask) == scanner_.round_ticket() && !scanner_.has_later_entries())
    pause(timeout);
  header_.ticket.fetch_and(~layout::sleep_bit, relaxed);
}

}  // namespace logchute
