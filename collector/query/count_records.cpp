#include "collector/query/count_records.h"

#include <map>
#include <span>

#include "collector/deferred/lazy_batch.h"
#include "collector/query/journal_source.h"

namespace logchute {
namespace {

// `weights` says how many records each entry stands for. If it is empty, each entry counts once.
void count_entries(std::string_view bytes, std::span<const std::uint32_t> weights,
                   const filter& matching, record_counter& into) {
  search_scope::end_step();
  auto weight = weights.begin();
  for (const entry each : entries(bytes)) {
    const std::uint64_t count = weights.empty() ? 1 : *weight++;
    if (const record item = decode(each); may_match(matching, item)) into.add(item, count);
  }
}

}  // namespace

cursor count_records(batch_source& source, const filter& matching, record_counter& into,
                     const std::function<void()>& after_batch) {
  cursor end;
  const read_request request{.count = subscription::all, .counting = &into.request()};
  record_reader(source, matching, request).read_all([&](read_step& step) {
    into.add_lost(step.lost);
    count_entries(step.bytes(), step.weights, matching, into);
    end.advance(position::at(step.records->queue_identity, step.records->next_seq));
    after_batch();
  });
  return end;
}

std::string count_stored(const std::string& folder, const history::snapshot& recent,
                         const filter& matching, record_counter& into) {
  std::map<std::uint64_t, std::uint64_t> first_counted;  // by queue
  cursor counted;
  std::string note;
  if (!folder.empty()) {
    journal_source journal(folder, reading_threads::in_background);
    const cursor read = count_records(journal, matching, into);
    note = journal_shortfall(
        journal.index(), {.wanted = {.since_ns = matching.since_ns()}, .last = subscription::all});
    // The reader skips records older than the filter's start, so take the ranges from the index.
    for (const auto& each : journal.index().ranges()) {
      first_counted.try_emplace(each.last.queue, each.last.range_seq);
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
    // Records in [first, next) were counted from the journal. The batches in memory may also hold
    // earlier records, if a reload added the journal while the collector was running.
    const position* reached = counted.find(each->queue_identity);
    const std::uint64_t first = first_counted[each->queue_identity];
    const std::uint64_t next = reached != nullptr ? reached->least() : 0;
    if (each->first_seq >= first && each->next_seq <= next) continue;
    const record_batch_ptr formatted = format_all(each, expand);
    const std::string_view all = formatted->bytes.view();
    count_entries(all.substr(0, all.size() - entries_from(all, first).size()), {}, matching, into);
    count_entries(entries_from(all, next), {}, matching, into);
  }
  return note;
}

}  // namespace logchute
