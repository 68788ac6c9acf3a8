// How a thread chooses between taking tickets (incrementing the counter) and only reading them.
//
// All threads share the choice through header::read_tickets_until. A single thread that kept taking
// tickets would keep taking the counter's cache line away from all threads that read it.
#include "logchute/detail/kept_block.h"

#include "shared/queue/mapped_queue.h"

namespace logchute::detail {
namespace {

// Competing threads only read the shared ticket counter. After this long they increment it again,
// to find out whether they still compete.
constexpr std::uint64_t reading_time_ms = 250;
// A thread stops incrementing the ticket counter, and only reads it, if other writers get between
// its tickets `many_interruptions` times within one millisecond and within `few_tickets` tickets.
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
