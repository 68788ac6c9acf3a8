#include "collector/query/count_records.h"

#include "collector/deferred/lazy_batch.h"
#include "collector/query/journal_source.h"

namespace logchute {
namespace {

void count_step(const read_step& step, const filter& matching, record_counter& into) {
  if (search_scope* scope = search_scope::current()) scope->pause();
  into.add_lost(step.lost);
  auto weight = step.weights.begin();
  for (const entry each : entries(step.bytes())) {
    const std::uint64_t count = step.weights.empty() ? 1 : *weight++;
    if (const record item = decode(each); may_match(matching, item)) into.add(item, count);
  }
}

}  // namespace

cursor count_records(batch_source& source, const filter& matching, record_counter& into,
                     const std::function<void()>& after_batch) {
  cursor end;
  const read_request request{.count = subscription::all, .counting = &into.request()};
  record_reader(source, matching, request).read_all([&](read_step& step) {
    count_step(step, matching, into);
    end.advance(position::at(step.records->queue_identity, step.records->next_seq));
    after_batch();
  });
  return end;
}

std::string count_stored(const std::string& folder, const history::snapshot& recent,
                         const filter& matching, record_counter& into) {
  cursor counted;
  std::string note;
  if (!folder.empty()) {
    journal_source journal(folder, reading_threads::in_background);
    const cursor read = count_records(journal, matching, into);
    note = journal_shortfall(
        journal.index(), {.wanted = {.since_ns = matching.since_ns()}, .last = subscription::all});
    // The reader passes over what is older than the filter's times.
    for (const auto& each : journal.index().ranges()) {
      counted.advance(position::at(each.last.queue, each.last.next_seq));
    }
    for (const position& each : read.positions()) counted.advance(each);
    for (const position& each : recent.start.positions()) {
      if (counted.find(each.queue_identity) == nullptr) continue;
      into.add_lost(count_gap(counted, each.queue_identity, each.least()));
    }
  }
  expander expand;
  for (const record_batch_ptr& each : recent.record_batches) {
    const position* reached = counted.find(each->queue_identity);
    const std::uint64_t first = reached != nullptr ? reached->least() : 0;
    if (each->next_seq <= first) continue;
    read_step step{format_all(each, expand)};
    step.offset = step.bytes().size() - entries_from(step.bytes(), first).size();
    count_step(step, matching, into);
  }
  return note;
}

}  // namespace logchute
