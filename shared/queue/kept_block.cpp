// Each record gets an order number, its "ticket", from a counter that all writers share. A thread
// normally increments the counter. That is slow while many threads compete for the counter. They
// then only read the counter, and the processor's time stamp orders their records. This file
// chooses between the two ways.
//
// All threads share the choice through header::read_tickets_until. If even one thread kept
// incrementing the counter, it would keep taking the counter's cache line away from all the others.
#include "logchute/detail/kept_block.h"

#include "shared/queue/mapped_queue.h"

namespace logchute::detail {
namespace {

// Competing threads only read the shared ticket counter. After this long they increment it again,
// to find out whether they still compete.
constexpr std::uint64_t reading_time_ms = 250;
// An "interruption" is when another writer takes a ticket between two tickets of this thread. The
// thread switches to only reading the counter if it has `many_interruptions` within one
// millisecond, and the counter rises by at most `few_tickets` in that time.
constexpr std::uint32_t many_interruptions = 32;
constexpr std::uint64_t few_tickets = 16 * many_interruptions;

}  // namespace

void kept_block::note_other_writer(std::uint64_t ticket) noexcept {
  if (counts_per_ms_ == 0) return;
  const std::uint64_t count = platform::read_counter();
  if (interruptions_++ == 0) {
    first_interrupted_ticket_ = ticket;
    first_interrupted_at_ = count;
  } else if (interruptions_ == many_interruptions) {
    interruptions_ = 0;
    if (ticket - first_interrupted_ticket_ <= few_tickets &&
        count - first_interrupted_at_ <= counts_per_ms_) {
      queue_->header().read_tickets_until.store(count + reading_time_ms * counts_per_ms_, relaxed);
    }
  }
  choose_way(count);
}

void kept_block::choose_way(std::uint64_t count) noexcept {
  // A deadline more than reading_time_ms ahead is damaged or from before a reboot, so ignore it.
  const std::uint64_t left = queue_->header().read_tickets_until.load(relaxed) - count;
  reads_tickets_ = left <= reading_time_ms * counts_per_ms_;
  took_at_ = count;
}

void kept_block::wake_reader() const noexcept { queue_->wake_if_asleep(layout::sleep_bit); }

}  // namespace logchute::detail
