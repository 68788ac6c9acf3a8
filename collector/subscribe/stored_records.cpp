#include "collector/subscribe/stored_records.h"

#include <fmt/format.h>

#include <thread>

#include "collector/deferred/lazy_batch.h"
#include "collector/query/count_records.h"
#include "collector/query/history_source.h"
#include "collector/query/journal_source.h"
#include "collector/records/gaps.h"
#include "collector/subscribe/hub.h"

namespace logchute {
namespace {

// Returns false if the journal is failing, or has stored nothing for a long time.
bool wait_for_journal(const journal_progress& journal, const cursor& place) {
  using namespace std::chrono_literals;
  for (journal_stall stall; !journal_has_passed(journal, place); std::this_thread::sleep_for(2ms)) {
    search_scope::end_step();
    if (stall.lasts_over(10s, journal)) return false;
  }
  return true;
}

// History (the recent records in memory) may hold unformatted log calls, whose text is several
// times as large. So a batch is formatted only when it is read, and that copy is not kept.
class formatted_history final : public history_source {
 public:
  using history_source::history_source;

  std::optional<record_batch_ptr> previous() override {
    std::optional<record_batch_ptr> records = history_source::previous();
    if (records) *records = format_all(*records, expand_);
    return records;
  }
  std::optional<read_step> next() override {
    std::optional<read_step> step = history_source::next();
    if (step) step->records = format_all(step->records, expand_);
    return step;
  }

 private:
  expander expand_;
};

// Returns the first batch that is not wholly before `place`. If history has no batch of that
// place's queue, it returns the oldest batch.
auto batch_at(const std::vector<record_batch_ptr>& batches, const position& place) {
  const auto is_earlier = [&](const record_batch_ptr& each) {
    return each->queue_identity == place.queue_identity && each->next_seq <= place.least();
  };
  const auto after_earlier = std::find_if(batches.rbegin(), batches.rend(), is_earlier).base();
  const auto own = std::find_if(after_earlier, batches.end(), [&](const record_batch_ptr& each) {
    return each->queue_identity == place.queue_identity;
  });
  return own != batches.end() ? own : after_earlier;
}

}  // namespace

std::string stored_records::count(const filter& matching, record_counter& into) const {
  const descriptor_lease files = journal_ ? lease_for_journal_reader() : nullptr;
  return count_stored(journal_ ? journal_->folder() : "", recent_, matching, into);
}

void stored_records::choose_source() {
  if (journal_ && !wait_for_journal(*journal_, recent_.end)) {
    note_ = fmt::format(
        "the journal is not being written, so this covers only the collector's history; for "
        "older records, run `logchute tail --journal {}`",
        journal_->folder());
  } else if (journal_) {
    journal_files_ = lease_for_journal_reader();
    if (!has_older_records(journal_index(journal_->folder()), recent_.start)) journal_files_ = {};
  }
  if (journal_files_) recent_.record_batches.clear();
}

std::optional<std::pair<std::int64_t, std::int64_t>> stored_records::times() {
  choose_source();
  chunk_summary all;
  if (journal_files_) {
    const journal_index index(journal_->folder());
    for (const journal_index::chunk_range& each : index.ranges()) all.add(each.last.range_summary);
  }
  expander expand;
  for (const record_batch_ptr& batch : recent_.record_batches) {
    search_scope::end_step();
    const record_batch_ptr records = format_all(batch, expand);
    for (const entry each : entries(records->bytes.view())) {
      if (const record item = decode(each); item.lost == 0) {
        all.add({.earliest_ns = item.header.time_ns, .latest_ns = item.header.time_ns});
      }
    }
  }
  if (all.earliest_ns > all.latest_ns) return std::nullopt;
  return std::pair(all.earliest_ns, all.latest_ns);
}

std::unique_ptr<batch_source> stored_records::open(const history::snapshot& part) const {
  if (journal_files_) {
    return std::make_unique<journal_source>(journal_->folder(), reading_threads::in_background);
  }
  return std::make_unique<formatted_history>(part);
}

void stored_records::read_from(const std::optional<position>& first, const filter& matching,
                               visitor visit) {
  choose_source();
  read_request request{.count = subscription::all, .live_start = recent_.end};
  history::snapshot part = recent_;
  if (first) {
    request.after = cursor(*first);
    const position* start = recent_.start.find(first->queue_identity);
    part.start = start != nullptr ? cursor(*start) : cursor();
    part.record_batches.assign(batch_at(recent_.record_batches, *first),
                               recent_.record_batches.cend());
  }
  const auto source = open(part);
  record_reader reader(*source, matching, request);
  read(reader, matching, newest(), [&](std::uint64_t queue, const entry& each, const record& item) {
    const bool too_early = first && queue == first->queue_identity && item.seq < first->least();
    return too_early || visit(queue, each, item);
  });
}

bool stored_records::read_before(const std::optional<position>& place, std::uint64_t count,
                                 const filter& matching, visitor visit) {
  choose_source();
  history::snapshot part = recent_;
  if (place) {
    auto last = batch_at(recent_.record_batches, *place);
    if (last != recent_.record_batches.end() && (*last)->queue_identity == place->queue_identity) {
      ++last;
    }
    part.record_batches.assign(recent_.record_batches.cbegin(), last);
  }
  const auto source = open(part);
  record_reader reader(*source, matching,
                       {.count = count, .before = place, .live_start = recent_.end});
  read(reader, matching, place.value_or(newest()), visit);
  return reader.found_enough();
}

// Reads up to `end`. The limit is needed because a journal grows while it is being read.
void stored_records::read(record_reader& reader, const filter& matching, const position& end,
                          visitor visit) const {
  bool going = true;
  bool at_end = false;
  for (std::optional<read_step> step; going && (step = reader.next());) {
    search_scope::end_step();
    if (!step->records) continue;
    const std::uint64_t queue = step->records->queue_identity;
    const position* own_end = queue == end.queue_identity ? &end : recent_.end.find(queue);
    const std::uint64_t end_seq = own_end != nullptr ? own_end->least() : UINT64_MAX;
    if (at_end && (own_end != &end || step->records->first_seq > end_seq)) return;
    at_end = own_end == &end && step->records->next_seq >= end_seq;

    if (step->lost != 0) {
      byte_buffer notice;
      append_loss(notice, step->records->first_seq, loss_before(step->bytes(), step->lost),
                  step->notice());
      going = visit(queue, *entries(notice.view()), decode(*entries(notice.view())));
    }
    each_match(*step, matching, [&](const entry& each, const record& item, auto&&...) {
      // A loss notice that has a record's number comes before that record.
      const bool in_range = item.seq < end_seq || (item.seq == end_seq && item.lost != 0);
      if (going && in_range) going = visit(queue, each, item);
    });
  }
}

}  // namespace logchute
