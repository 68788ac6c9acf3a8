// Counts and limits the memory of all records that are kept for subscribers: the recent records
// (history), those that wait to be sent to a subscriber (its outbox), and downloads.
#pragma once

#include "collector/platform/mutex.h"
#include "collector/subscribe/subscriber.h"

namespace logchute {

// Safe to share between threads. It must outlive every record batch that it has counted.
class stream_memory : public memory_meter {
 public:
  explicit stream_memory(const stream_options& options) : options_(options) {}

  // Like track(), but readers of the same very large journal record get one shared copy.
  record_batch_ptr track_from_journal(record_batch_ptr records);

  // Prepares a counted batch for filtering. Any copies that filtering makes are counted too.
  [[nodiscard]] classified_batch classify(record_batch_ptr records, std::size_t offset = 0) {
    return {std::move(records), options_, *this, offset};
  }

  // Keeps a batch alive for as long as the result lives, unless memory runs short.
  std::shared_ptr<void> lend(record_batch_ptr records);

  // If memory is over the limit, frees the batches that lend() keeps. It then evicts records from
  // the outboxes that are furthest behind. `exempt` bytes do not count towards the limit.
  void enforce_limit(const subscriber_list& all, std::uint64_t exempt, instant now);

 private:
  const stream_options& options_;

  platform::mutex mutex_;
  std::vector<std::weak_ptr<record_batch_ptr>> loans_ ABSL_GUARDED_BY(mutex_);
  // The last very large record that was read from the journal. The limit does not apply to it.
  std::weak_ptr<const record_batch> oversized_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace logchute
