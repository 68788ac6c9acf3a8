#include "collector/subscribe/fan_out.h"

#include "collector/subscribe/hub.h"

namespace logchute {

void fan_out::offer(record_batch_ptr records, const std::shared_ptr<const subscriber_list>& all,
                    instant now) {
  if (prepared_for_.lock() != all) {
    prepared_for_ = all;
    prepare_searches(*all);
  }
  const position end = position::at(records->queue_identity, records->next_seq);
  classified_batch classified = hub_.memory().classify(std::move(records));
  if (prefilter_) classified.apply_prefilter(*prefilter_);

  for (const auto& each : *all) {
    if (!each->follows()) continue;
    if (each->with_outbox([](outbox& box) { return box.is_behind(high); })) continue;
    const auto runs = select(classified, *each);
    runs ? each->offer(*runs, end, now, hub_.host().may_wait) : each->fall_behind();
    if (each->wanted().part) hub_.enforce_memory_limit(now);  // a byte range is a new copy
  }
}

void fan_out::prepare_searches(const subscriber_list& all) {
  static_assert(hub::most_searches <= prefilter::most_texts);
  search_count_ = count_searches(all);
  std::vector<std::string> prefixes;
  for (const auto& each : all) {
    const filter& matching = each->wanted().matching;
    if (matching.has_literal_prefix()) prefixes.push_back(matching.search()->literal_prefix());
  }
  prefilter_.reset();
  if (prefixes.size() > 1) prefilter_.emplace(std::move(prefixes));
}

// Returns nothing if this subscriber's search takes too long, since it delays all subscribers.
std::optional<std::span<const entry_run>> fan_out::select(classified_batch& records,
                                                          subscriber& target) {
  using std::chrono::steady_clock;
  if (!target.searches()) return records.select(target.wanted());

  const instant start = steady_clock::now();
  const instant deadline = target.own_search_budget().deadline(start, search_count_);
  if (deadline <= start) return std::nullopt;
  const search_scope scope(
      [&](std::string_view) { return steady_clock::now() < deadline && !target.has_left(); });
  std::optional<std::span<const entry_run>> runs;
  try {
    runs = records.select(target.wanted());
  } catch (const search_abandoned&) {
    runs.reset();
  }
  target.own_search_budget().spend(steady_clock::now() - start);
  return runs;
}

}  // namespace logchute
