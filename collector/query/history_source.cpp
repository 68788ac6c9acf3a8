#include "collector/query/history_source.h"

#include <fmt/format.h>

namespace logchute {

history_source::history_source(const history::snapshot& from, std::string advice)
    : start_(from.start),
      before_matches_(from.end),
      advice_(std::move(advice)),
      unsearched_(from.record_batches.begin(), from.record_batches.end()) {}

void history_source::seek(const filter& /*matching*/, const read_request& request) {
  searches_ = request.wants_last();
  if (request.after.empty()) return;
  unreported_starts_.assign(start_.positions().begin(), start_.positions().end());
}

std::optional<record_batch_ptr> history_source::previous() {
  if (unsearched_.empty()) return std::nullopt;
  searched_last_ = unsearched_.back();
  unsearched_.pop_back();
  if (record_batch_ptr records = searched_last_.lock()) return records;
  before_matches_ = start_;
  return std::nullopt;
}

void history_source::start_at(const record_batch& records, std::size_t offset) {
  with_matches_.push_front({searched_last_, offset});
  const std::uint64_t seq = (*entries(records.bytes.view().substr(offset))).seq();
  for (const priority rank : priorities) {
    before_matches_.move_back(records.queue_identity, rank, seq);
  }
}

std::optional<read_step> history_source::next() {
  const auto pop = [](auto& list) {
    auto front = std::move(list.front());
    list.pop_front();
    return front;
  };
  if (!unreported_starts_.empty()) {
    const position start = pop(unreported_starts_);
    const std::uint64_t seq = start.least();
    return read_step{.records = new_batch(start.queue_identity, seq, seq), .first = true};
  }
  if (searches_ ? with_matches_.empty() : unsearched_.empty()) return std::nullopt;
  const batch_part part = searches_ ? pop(with_matches_) : batch_part{pop(unsearched_)};
  return read_step{record_batch_ptr(part.records), part.offset};
}

std::string history_source::why_missing(std::uint64_t first, std::uint64_t last) const {
  return fmt::format("{} to {} have left history{}", first, last, advice_);
}

}  // namespace logchute
