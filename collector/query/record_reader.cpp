#include "collector/query/record_reader.h"

namespace logchute {

read_request read_request::of(const subscription& request, cursor live_start) {
  // A plain `tail` is mainly for new records, so it must not search gigabytes for rare matches.
  const bool plain_tail = request.follow && !request.last;
  return {.after = request.after,
          .count = request.replay_count(),
          .live_start = std::move(live_start),
          .search_limit = plain_tail ? 256 * MiB : UINT64_MAX};
}

record_reader::record_reader(batch_source& source, const filter& matching, read_request request)
    : source_(source),
      matching_(matching),
      request_(std::move(request)),
      searching_(request_.wants_last()) {
  source_.seek(matching_, request_);
}

std::optional<read_step> record_reader::next() {
  if (searching_) {
    search_back();
    return read_step{};
  }
  std::optional<read_step> step = source_.next();
  if (step) add_gap(*step);
  return step;
}

void record_reader::read_all(const step_callback& visit) {
  while (searching_) search_back();
  source_.read_all([&](read_step& step) {
    add_gap(step);
    visit(step);
  });
}

// Counts the matches in one more batch, from its end, and moves the start to the earliest of them.
void record_reader::search_back() {
  const auto previous = found_enough() ? std::nullopt : source_.previous();
  if (!previous) {
    searching_ = false;
    source_.end_search();
    return;
  }
  if (!*previous) return;

  const record_batch& records = **previous;
  std::vector<entry> matches;
  const auto& before = request_.before;
  const bool is_limited = before && before->queue_identity == records.queue_identity;
  each_match({*previous}, matching_, [&](const entry& each, auto&&...) {
    if (!is_limited || each.seq() < before->least()) matches.push_back(each);
  });
  if (matches.empty()) return;

  const position* live = request_.live_start.find(records.queue_identity);
  auto earliest = matches.end();
  while (earliest != matches.begin() && !found_enough()) {
    --earliest;
    if (live == nullptr || earliest->seq() < live->least()) --request_.count;
  }
  source_.start_at(records, earliest->bytes().data() - records.bytes.view().data());
}

// Counts the records missing before the source's oldest batch. Only the cursor can tell how many.
void record_reader::add_gap(read_step& step) const {
  if (!step.first || request_.after.empty()) return;
  const std::uint64_t queue = step.records->queue_identity;
  const std::uint64_t seq = step.records->first_seq;
  const std::uint64_t gap = count_gap(request_.after, queue, seq);
  if (step.lost == 0 && gap != 0) step.cause = source_.why_missing(seq - gap, seq - 1);
  // If the cursor does not name this queue, the source's count may include the last records of an
  // earlier queue. So keep the larger count.
  step.lost = request_.after.find(queue) != nullptr ? gap : std::max(gap, step.lost);
}

std::uint64_t count_gap(const cursor& reached, std::uint64_t queue, std::uint64_t seq) {
  const position* place = reached.find(queue);
  return seq - std::min(seq, place != nullptr ? place->least() : 1);
}

bool may_match(const filter& matching, const record& item) try {
  return matching.admits(item);
} catch (const search_too_costly&) {
  return true;
}

std::optional<found_record> find_record(const record_batch_ptr& records, std::uint64_t seq) {
  std::optional<found_record> result;
  if (!records || seq < records->first_seq || seq >= records->next_seq) return result;
  // A notice of damage has the same number as the record after it, so take the last such entry.
  for (const entry item : entries(records->bytes.view())) {
    if (item.seq() == seq) result = {records, item};
  }
  return result;
}

}  // namespace logchute
