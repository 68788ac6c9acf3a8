#include "collector/query/count_records.h"

#include "collector/deferred/lazy_batch.h"
#include "collector/query/journal_source.h"

namespace logchute {
namespace {

void count_step(const read_step& step, const filter& matching, record_counter& into) {
  if (search_scope* scope = search_scope::current()) scope->pause();
  into.add_lost(step.lost);
  each_match(step, matching, [&](const entry&, const record& item, auto&&) { into.add(item); });
}

}  // namespace

cursor count_records(batch_source& source, const filter& matching, record_counter& into) {
  cursor end;
  record_reader(source, matching, {.count = subscription::all}).read_all([&](read_step& step) {
    count_step(step, matching, into);
    end.advance(position::at(step.records->queue_identity, step.records->next_seq));
  });
  return end;
}

void count_stored(const std::string& folder, const history::snapshot& recent,
                  const filter& matching, record_counter& into) {
  cursor counted;
  if (!folder.empty()) {
    journal_source journal(folder);
    const cursor read = count_records(journal, matching, into);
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
}

}  // namespace logchute
