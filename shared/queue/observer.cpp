// Looks at a queue without becoming its reader, as `logchute dump` and `logchute stat` do. A live
// reader may work on the queue at the same time. That reader "stamps" each record, which means that
// it writes the record's sequence number into the queue. Once it has delivered the records, it
// advances header::released and frees their blocks.
#include "shared/queue/observer.h"

#include <thread>

#include "shared/queue/scanner.h"

namespace logchute {
namespace {

using namespace std::chrono_literals;
using layout::block_state;
using layout::number_mask;
constexpr auto acquire = std::memory_order_acquire;

std::uint64_t seq_in(const layout::atomic64& stamp) {
  const std::uint64_t value = stamp.load(acquire);
  return layout::is_stamp(value) ? std::max<std::uint64_t>(value & number_mask, 1) : 1;
}

template <class Visit>
void each_taken(const mapped_queue& queue, Visit visit) {
  for (std::uint32_t block = 0; block < queue.geometry().blocks; ++block) {
    if (queue.is_taken(block)) visit(block, queue.word(block));
  }
}

std::uint64_t used_bytes(const mapped_queue& queue) {
  const std::uint32_t block_size = queue.geometry().block_size;
  std::uint64_t used = 0;
  each_taken(queue, [&](std::uint32_t block, layout::block_word word) {
    const std::uint32_t released = queue.block(block).released.load(acquire);
    if (word.state() == block_state::claimed) {
      used += block_size;
    } else if (word.has_entries() && word.used() > released && word.used() <= block_size) {
      used += (word.state() == block_state::sealed ? block_size : word.used()) - released;
    }
  });
  return used;
}

// A full queue refuses records, and a loss notice in the queue reports how many. If some refused
// records have no such notice yet, this function makes one and passes it to visit().
void visit_unannounced(const mapped_queue& queue, std::uint64_t seq,
                       const std::function<void(std::string_view)>& visit) {
  const std::uint64_t refused = queue.header().refused.load(acquire);
  const std::uint64_t announced = queue.header().announced.load(acquire);
  if (refused <= announced) return;
  byte_buffer notice;
  append_loss(notice, seq, loss_now(refused - announced), no_room);
  visit(notice.view());
}

// Copies the records of the batch, except those in blocks that a live reader has freed. `released`
// is the value of header::released when the scan began. If a reader has delivered more records
// since then, this returns the sequence number after the last of them, and otherwise 0. The copy
// may contain records below the returned number, but the caller must not trust them.
std::uint64_t copy_undelivered(const mapped_queue& queue, block_watch& blocks, batch records,
                               std::uint64_t released, byte_buffer& copy,
                               const expand_function& expand) {
  const auto freed = [&](const batch::block_range& each) {
    return queue.block(each.block).generation.load(acquire) != blocks.find(each.block)->generation;
  };
  const auto delivered = [&] {
    const std::uint64_t now = seq_in(queue.header().released);
    return now != released ? now : 0;  // only a change shows that a live reader has set `released`
  };
  do {
    std::erase_if(records.ranges, freed);
    records.first_seq = std::max(records.first_seq, delivered());
    copy.clear();
    copy_out(queue, records, copy, expand);
    std::atomic_thread_fence(acquire);
  } while (std::ranges::any_of(records.ranges, freed));
  return delivered();
}

}  // namespace

// A live reader may stamp records and free blocks while this runs. Freed records are left out. For
// records that have no stamp yet, this function works out the sequence numbers itself. If the
// reader stamps those records meanwhile, its numbers may differ. So the function then scans again,
// and skips the records that it has already shown.
std::uint64_t visit_waiting(const mapped_queue& queue,
                            const std::function<void(std::string_view)>& visit,
                            const expand_function& expand) {
  const auto pin = queue.lock(layout::lock_byte::observers, 1, platform::byte_lock::kind::shared);
  const layout::header& header = queue.header();
  std::uint64_t shown = 0;
  // Stop at this sequence number, so that a busy queue cannot keep the loop running for ever.
  std::uint64_t most = seq_in(header.released);
  each_taken(queue, [&](std::uint32_t, layout::block_word word) { most += word.entries(); });

  byte_buffer copy;
  for (bool overtaken = true; overtaken && std::max(shown, seq_in(header.released)) <= most;) {
    const std::uint64_t released = seq_in(header.released);
    const std::uint64_t stamped = seq_in(header.next_seq);
    const std::uint64_t shown_before = shown;
    scanner waiting(queue, false);
    waiting.start_round();
    for (overtaken = false; !waiting.round_over();) {
      const batch next = waiting.take();
      if (next.next_seq < shown_before) continue;
      const std::uint64_t delivered =
          copy_undelivered(queue, waiting.blocks(), next, released, copy, expand);
      const std::uint64_t stamped_now = seq_in(header.next_seq);
      overtaken = next.next_seq > stamped && stamped_now != stamped && stamped_now > next.first_seq;
      if (overtaken) break;
      const std::string_view fresh = entries_from(copy.view(), std::max(shown_before, delivered));
      if (!fresh.empty()) visit(fresh);
      shown = std::max(shown, next.next_seq);
    }
    if (!overtaken) visit_unannounced(queue, waiting.next_seq(), visit);
  }
  return shown;
}

queue_status status_of(const mapped_queue& queue) {
  const layout::header& header = queue.header();
  queue_status status{.reader = queue.has_reader(),
                      .limit_bytes = queue.geometry().limit(),
                      .used_bytes = used_bytes(queue),
                      .delivered = seq_in(header.released) - 1,
                      .refused = header.refused.load(acquire),
                      .damaged = header.damaged.load(acquire),
                      .largest_record_bytes = header.largest_record.load(acquire)};
  if (status.reader) status.reader_pid = header.reader_pid.load(acquire);
  for (const layout::writer_slot& slot : queue.writers()) {
    if (const layout::owner_id id = slot.id.load(acquire); id != 0 && queue.alive(id)) {
      const std::uint32_t pid = slot.pid.load(acquire);
      const std::string name(slot.name, sizeof slot.name);
      writer_info& writer =
          status.writers.emplace_back(writer_info{pid, name.substr(0, name.find('\0'))});
      if (!slot.has_all_fields()) continue;
      writer.deferred_calls = slot.deferred_calls.load(relaxed);
      writer.formatted_calls = slot.formatted_calls.load(relaxed);
      writer.format_reason = slot.format_reason.load(relaxed);
    }
  }
  return status;
}

std::uint64_t take_barrier_ticket(const mapped_queue& queue) {
  const std::uint64_t ticket = queue.header().ticket.fetch_add(1, std::memory_order_acq_rel);
  queue.wake_reader();
  return ticket & number_mask;
}

bool wait_until_delivered(const mapped_queue& queue, std::chrono::nanoseconds timeout,
                          const std::function<bool()>& keep_waiting) {
  const layout::header& header = queue.header();
  const std::uint64_t ticket = take_barrier_ticket(queue);
  for (const auto start = std::chrono::steady_clock::now();;) {
    const std::uint64_t flushed = header.flushed.load(acquire);
    if (flushed > ticket && flushed <= (header.ticket.load(acquire) & number_mask)) return true;
    const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
    if (waited >= timeout || !keep_waiting()) return false;
    std::this_thread::sleep_for(std::clamp<std::chrono::nanoseconds>(waited / 64, 100us, 10ms));
  }
}

bool has_waiting(const mapped_queue& queue) {
  return used_bytes(queue) != 0 ||
         queue.header().refused.load(acquire) > queue.header().announced.load(acquire);
}

}  // namespace logchute
