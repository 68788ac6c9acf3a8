#include "collector/query/history.h"

#include "collector/deferred/lazy_batch.h"

namespace logchute {
namespace {

constexpr std::uint64_t most_in_snapshot = 256 * KiB;

}  // namespace

void history::add(const record_batch_ptr& records) {
  const std::uint64_t identity = records->queue_identity;
  if (start_.find(identity) == nullptr) start_.advance(position::at(identity, records->first_seq));
  end_.advance(position::at(identity, records->next_seq));
  record_batches_.push_back(records);

  const entries all(records->bytes.view());
  const bool large = !all.empty() && (*all).body.size() > options_.large_size;
  if (large) newest_large_ = records;
  if (large && weight_of(*records) > options_.history / 2) {
    if (oversized_listed_) weight_ += weight_of(*oversized_);
    oversized_ = records;
    oversized_listed_ = true;
  } else {
    weight_ += weight_of(*records);
  }

  while (weight_ > options_.history) drop_oldest();
}

void history::format_all(const std::function<record_batch_ptr(record_batch_ptr)>& format) {
  for (record_batch_ptr& each : record_batches_) {
    if (each->unformatted.empty()) continue;
    record_batch_ptr whole = format(each);
    if (each == oversized_) {
      oversized_ = whole;
    } else {
      weight_ += weight_of(*whole) - weight_of(*each);
    }
    each = std::move(whole);
  }
  while (weight_ > options_.history) drop_oldest();
}

void history::drop_oldest() {
  const record_batch& oldest = *record_batches_.front();
  start_.advance(position::at(oldest.queue_identity, oldest.next_seq));
  latest_dropped_ns_ = std::max(latest_dropped_ns_, first_time_in(oldest));
  if (&oldest == oversized_.get()) {
    oversized_listed_ = false;
  } else {
    weight_ -= weight_of(oldest);
  }
  record_batches_.pop_front();
}

void history::skip(const record_batch& gap) {
  while (!record_batches_.empty()) drop_oldest();
  start_.advance(position::at(gap.queue_identity, gap.next_seq));
  end_.advance(position::at(gap.queue_identity, gap.next_seq));
}

history::snapshot history::take_snapshot(bool with_batches) const {
  snapshot result{start_, end_};
  if (with_batches) result.record_batches.assign(record_batches_.begin(), record_batches_.end());
  // If the clock was set back, a dropped record may have a later time than the oldest kept record.
  if (!record_batches_.empty() && latest_dropped_ns_ != INT64_MAX) {
    result.complete_since_ns =
        std::max(first_time_in(*record_batches_.front()), latest_dropped_ns_ + 1);
  }
  return result;
}

history::snapshot history::snapshot_after(const cursor& reached) const {
  snapshot result{start_, end_};
  if (!reached.covers(start_)) return result;
  std::uint64_t weight = 0;
  for (const record_batch_ptr& each : record_batches_) {
    const position* place = reached.find(each->queue_identity);
    if (place != nullptr && each->next_seq <= place->least()) continue;
    result.record_batches.push_back(each);
    weight += weight_of(*each);
    if (weight >= most_in_snapshot) break;
  }
  return result;
}

std::optional<found_record> history::find(std::uint64_t seq) const {
  for (auto each = record_batches_.rbegin(); each != record_batches_.rend(); ++each) {
    if (auto result = find_record(*each, seq)) return result;
  }
  if (auto result = find_record(newest_large_, seq)) return result;
  return find_record(oversized_, seq);
}

}  // namespace logchute
