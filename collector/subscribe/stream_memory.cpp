#include "collector/subscribe/stream_memory.h"

namespace logchute {

// Subscribers that read the same very large record share one copy of it.
record_batch_ptr stream_memory::track_from_journal(record_batch_ptr records) {
  if (weight_of(*records) <= 4 * MiB || records->next_seq - records->first_seq != 1)
    return track(std::move(records));
  const platform::mutex_lock lock(mutex_);
  record_batch_ptr oversized = oversized_.lock();
  if (!oversized || oversized->queue_identity != records->queue_identity ||
      oversized->first_seq != records->first_seq) {
    oversized_ = oversized = track(std::move(records));
  }
  return oversized;
}

std::shared_ptr<void> stream_memory::lend(record_batch_ptr records) {
  auto loan = std::make_shared<record_batch_ptr>(std::move(records));
  const platform::mutex_lock lock(mutex_);
  std::erase_if(loans_, [](const auto& each) { return each.expired(); });
  loans_.push_back(loan);
  return loan;
}

void stream_memory::enforce_limit(const subscriber_list& all, std::uint64_t exempt, instant now) {
  std::uint64_t limit = options_.history + 2 * options_.budget + 8 * MiB + exempt;
  {
    const platform::mutex_lock lock(mutex_);
    if (const record_batch_ptr oversized = oversized_.lock()) limit += weight_of(*oversized);
    if (bytes() <= limit) return;
    for (const auto& each : std::exchange(loans_, {})) {
      if (const auto loan = each.lock()) loan->reset();
    }
  }
  std::vector<std::pair<instant, subscriber*>> by_age;
  for (const auto& each : all) {
    by_age.emplace_back(each->with_outbox(std::mem_fn(&outbox::oldest)), each.get());
  }
  std::ranges::sort(by_age);
  for (const auto& [oldest, each] : by_age) {
    if (oldest >= now) break;  // this subscriber has had no time to send anything yet
    while (bytes() > limit && each->with_outbox(std::mem_fn(&outbox::evict_half))) {
    }
  }
}

}  // namespace logchute
