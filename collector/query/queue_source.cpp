#include "collector/query/queue_source.h"

#include <fmt/format.h>

#include "collector/deferred/expander.h"
#include "shared/queue/observer.h"

namespace logchute {

queue_source::queue_source(const mapped_queue& queue)
    : history_source({cursor(position::at(queue.identity(), status_of(queue).delivered + 1))}),
      queue_(queue) {}

void queue_source::seek(const filter& matching, const read_request& request) {
  matching_ = &matching;
  borrow_ = request.borrow;
  history_source::seek(matching, request);
  if (request.wants_last()) copy_matches(request.count);
}

std::optional<read_step> queue_source::next() {
  if (!std::exchange(scanned_, true)) copy_matches(subscription::all);
  return history_source::next();
}

void queue_source::read_all(const step_callback& visit) {
  const bool scanned = std::exchange(scanned_, true);
  history_source::read_all(visit);
  if (!scanned) scan(visit, borrow_);
}

void queue_source::scan(const step_callback& visit, bool borrow) {
  scanned_ = true;
  next_seq_ = visit_waiting_records(queue_, [&](std::string_view plain) {
    auto records = new_batch(queue_.identity());
    if (!borrow) records->bytes.append(plain);
    read_step step{.records = std::move(records), .borrowed = borrow ? plain : ""};
    visit(step);
  });
}

// A queue may be very large, so a copy is freed as soon as the newer copies hold enough matches.
void queue_source::copy_matches(std::uint64_t at_least) {
  std::uint64_t total = 0;
  const auto keep_matches = [&](const read_step& step) {
    auto copy = new_batch(queue_.identity());
    std::uint64_t count = 0;
    each_match(step, *matching_, [&](const entry& each, auto&&...) {
      copy->bytes.append(each.bytes());
      ++count;
    });
    if (count != 0) copies_.emplace_back(std::move(copy), count);
    for (total += count; !copies_.empty() && total - copies_.front().second >= at_least;) {
      total -= copies_.front().second;
      copies_.pop_front();
    }
  };
  scan(keep_matches, true);
  for (const auto& [records, count] : copies_) add(records);
}

std::string queue_source::why_missing(std::uint64_t first, std::uint64_t last) const {
  return fmt::format("{} to {} are only in the files by now", first, last);
}

}  // namespace logchute
