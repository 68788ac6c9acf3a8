#include "collector/stream/hub.h"

#include <fmt/format.h>

#include <algorithm>

namespace logchute {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

std::uint64_t count_entries(std::span<const run> runs) {
  std::uint64_t count = 0;
  for (const run& each : runs) {
    for (entries rest(each.bytes); !rest.empty(); ++rest) ++count;
  }
  return count;
}

bool starts_by(const std::deque<parcel_ptr>& past, std::optional<std::int64_t> time_ns) {
  if (!time_ns || past.empty()) return false;
  const entries oldest(past.front()->bytes.view());
  return !oldest.empty() && decode(*oldest).header.time_ns <= *time_ns;
}

}  // namespace

hub::hub(const stream_options& options, const stream_host& host)
    : options_(options),
      host_(host),
      history_(options, position::at(host.queue_identity, host.first_seq)),
      subscribers_(std::make_shared<subscriber_list>()) {}

// Publishing -------------------------------------------------------------------------------------

void hub::publish(parcel_ptr records) {
  records = meter_.track(std::move(records));
  std::unique_lock lock(mutex_);
  history_.add(records);
  const auto all = subscribers_;
  const std::uint64_t limit = memory_limit();
  lock.unlock();

  const instant now = steady_clock::now();
  if (!all->empty()) {
    search_time_ = std::min<std::chrono::nanoseconds>(
        search_time_ + (now - std::exchange(last_publish_, now)) / 4, 100ms);
    const position end = position::at(records->queue_identity, records->next_seq);
    sorted_parcel sorted(std::move(records), options_, meter_);
    for (const auto& each : *all) {
      if (!each->follows()) continue;
      each->offer(select_live(sorted, *each), end, now, host_.may_wait);
      if (each->wanted().part) relieve(limit, now);  // each part is a copy
    }
  }
  relieve(limit, now);
}

// Searching holds up the queue. Once that is filling up, searches get a quarter of the time, so
// that no pattern can make an application wait.
std::span<const run> hub::select_live(sorted_parcel& sorted, subscriber& target) {
  const interest& wanted = target.wanted();
  if (wanted.matching.search() == nullptr) return sorted.select(wanted);

  if (search_time_ < 0ns && !host_.may_wait()) {
    std::uint64_t skipped = 0;
    for (const run& each : sorted.select({wanted.matching.without_search(), wanted.after})) {
      skipped += each.records;
    }
    if (skipped == 0) return {};
    target.with_outbox([&](outbox& box) {
      box.miss(skipped, "they came too fast to be searched, and may not have matched");
    });
    return {};
  }
  const instant start = steady_clock::now();
  const auto runs = sorted.select(wanted);
  search_time_ =
      std::max<std::chrono::nanoseconds>(search_time_ - (steady_clock::now() - start), -10s);
  return runs;
}

std::uint64_t hub::memory_limit() const {
  return options_.history + history_.giant_weight() + 2 * options_.budget + 8 * MiB;
}

// Budgets bound each subscriber, and this bounds their sum: those furthest behind give way.
void hub::relieve(std::uint64_t limit, instant now) {
  if (meter_.bytes() <= limit) return;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& each : std::exchange(loans_, {})) {
      if (const auto kept = each.lock()) kept->reset();
    }
  }
  const auto all = subscribers();
  std::vector<std::pair<instant, subscriber*>> by_age;
  for (const auto& each : *all) {
    by_age.emplace_back(each->with_outbox(std::mem_fn(&outbox::oldest)), each.get());
  }
  std::ranges::sort(by_age);
  for (const auto& [oldest, each] : by_age) {
    if (oldest >= now) break;  // it has had no chance yet
    while (meter_.bytes() > limit && each->with_outbox(std::mem_fn(&outbox::shed_half))) {
    }
  }
}

// Joining and leaving ----------------------------------------------------------------------------

hub::admission hub::subscribe(const subscription& request, std::string peer) {
  interest wanted{filter(request.wanted), request.after, request.part};
  const std::uint64_t count = request.replay_count();
  const auto searches = [](const auto& each) {
    return each->wanted().matching.search() != nullptr;
  };

  std::unique_lock lock(mutex_);
  const auto joined = std::make_shared<subscriber>(request, std::move(peer), options_,
                                                   std::move(wanted), history_.end());
  if (searches(joined) &&
      std::cmp_greater_equal(std::ranges::count_if(*subscribers_, searches), most_searches)) {
    return {};
  }
  auto longer = std::make_shared<subscriber_list>(*subscribers_);
  longer->push_back(joined);
  subscribers_ = std::move(longer);
  const auto past = count == 0 ? std::deque<parcel_ptr>() : history_.parcels();
  const cursor start = history_.start();
  const std::uint64_t limit = memory_limit();
  if (!request.follow) joined->finish(frame_kind::end);
  if (closed_) joined->finish(frame_kind::heartbeat);
  lock.unlock();

  const instant now = steady_clock::now();
  const std::uint64_t found = replay(*joined, past, count);
  relieve(limit, now);  // a sparse selection is a copy
  const std::uint64_t oldest = start.positions().back().next[normal];
  std::string note;
  if (!request.after.empty()) {
    announce_gaps(*joined, start);
    if (start.find(request.after.positions().back().queue_identity) == nullptr) {
      note =
          "the cursor is from an earlier queue, whose last records may be missing" + where_else();
    }
  } else if (found < count && oldest > 1 && !starts_by(past, request.wanted.since_ns)) {
    note = fmt::format("history reaches back only to record {}{}", oldest, where_else());
  }
  return {joined, note};
}

std::uint64_t hub::replay(subscriber& joined, const std::deque<parcel_ptr>& past,
                          std::uint64_t count) {
  std::vector<run> newest_first;
  std::uint64_t found = 0;
  for (auto each = past.rbegin(); each != past.rend() && found < count; ++each) {
    sorted_parcel sorted(*each, options_, meter_);
    auto runs = sorted.select(joined.wanted());
    found += count_entries(runs);
    if (found > count) runs = sorted.select(joined.wanted(), found - count);
    newest_first.insert(newest_first.end(), runs.rbegin(), runs.rend());
  }
  std::ranges::reverse(newest_first);
  joined.with_outbox([&](outbox& box) { box.replay(newest_first, steady_clock::now()); });
  return found;
}

// The records are gone, so nobody can tell how many of them the filter would have let through.
void hub::announce_gaps(subscriber& joined, const cursor& start) {
  for (const position& each : start.positions()) {
    const position* reached = joined.wanted().after.find(each.queue_identity);
    const std::uint64_t from = reached != nullptr ? std::ranges::min(reached->next) : 1;
    const std::uint64_t to = each.next[normal];
    if (from >= to) continue;
    const std::string cause = fmt::format("at most that many, as {} to {} have left history{}",
                                          from, to - 1, where_else());
    joined.with_outbox([&](outbox& box) { box.miss(to - from, cause); });
  }
}

void hub::unsubscribe(subscriber& leaving) {
  leaving.leave();
  const std::lock_guard lock(mutex_);
  auto shorter = std::make_shared<subscriber_list>(*subscribers_);
  std::erase_if(*shorter, [&](const auto& each) { return each.get() == &leaving; });
  subscribers_ = std::move(shorter);
}

std::shared_ptr<const hub::subscriber_list> hub::subscribers() const {
  const std::lock_guard lock(mutex_);
  return subscribers_;
}

void hub::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  for (const auto& each : *subscribers_) each->finish(frame_kind::heartbeat);
}

// Single records ---------------------------------------------------------------------------------

std::optional<hub::loan> hub::borrow(std::uint64_t seq) {
  const std::lock_guard lock(mutex_);
  const auto found = history_.find(seq);
  if (!found) return std::nullopt;
  auto keep = std::make_shared<parcel_ptr>(found->owner);
  std::erase_if(loans_, [](const auto& each) { return each.expired(); });
  loans_.push_back(keep);
  return loan{found->owner, decode(found->item).message, std::move(keep)};
}

std::string hub::where_else() const {
  return host_.history_file.empty() ? "" : "; earlier records are in " + host_.history_file;
}

}  // namespace logchute
