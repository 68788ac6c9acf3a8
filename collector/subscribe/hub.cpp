#include "collector/subscribe/hub.h"

#include <algorithm>

#include "collector/deferred/lazy_batch.h"

namespace logchute {
namespace {

// Returns a new subscriber's first cursor. A queue with no record yet has no place in the journal,
// so the cursor also names the journal's last queue. The subscriber can then resume from there.
cursor with_journal(const journal_progress* journal, const cursor& live) {
  cursor result;
  const auto state = journal != nullptr ? journal->now() : journal_progress::journal_state();
  if (live.find(state.last_queue) == nullptr) {
    result.advance(position::at(state.last_queue, state.next_seq));
  }
  for (const position& each : live.positions()) result.advance(each);
  return result;
}

}  // namespace

bool journal_has_passed(const journal_progress& journal, const cursor& place) {
  return std::ranges::all_of(place.positions(), [&](const position& each) {
    return journal.has_passed(each.queue_identity, each.least());
  });
}

bool has_older_records(const journal_index& journal, const cursor& history_start) {
  if (journal.ranges().empty()) return false;
  const chunk& oldest = journal.ranges().front().last;
  const position* recent = history_start.find(oldest.queue);
  return recent == nullptr || oldest.range_seq < recent->least();
}

hub::hub(const stream_options& options, const stream_host& host)
    : options_(options),
      host_(host),
      history_(options, position::at(host.queue_identity, host.first_seq)),
      subscribers_(std::make_shared<subscriber_list>()) {}

// A thread may be waiting for another thread's search, so all are stopped before any is joined.
hub::~hub() {
  queries_.close();
  catch_up_.stop();
  for (const auto& [searcher, thread] : search_threads_) thread->stop();
}

void hub::publish(record_batch_ptr records) {
  platform::mutex_lock lock(mutex_);
  if (!subscribers_->empty() && !records->unformatted.empty()) {
    lock.unlock();
    records = format_all(std::move(records), publishers_expander_);
    lock.lock();
  }
  records = memory_.track(std::move(records));
  history_.add(records);
  const auto all = subscribers_;
  lock.unlock();

  const instant now = std::chrono::steady_clock::now();
  if (!all->empty()) fan_out_.offer(std::move(records), all, now);
  enforce_memory_limit(now);
}

void hub::format_history() {
  if (!subscribers_->empty()) return;
  expander expand;
  history_.format_all(
      [&](record_batch_ptr each) { return memory_.track(format_all(std::move(each), expand)); });
}

void hub::publish_gap(const record_batch& gap) {
  platform::mutex_lock lock(mutex_);
  history_.skip(gap);
  const auto all = subscribers_;
  lock.unlock();

  const std::string cause =
      "at most that many, as the streams fell behind and the queue needed the room" + where_else();
  for (const auto& each : *all) {
    each->skip(std::max<std::uint64_t>(gap.next_seq - gap.first_seq, 1),
               position::at(gap.queue_identity, gap.next_seq), cause);
  }
}

void hub::enforce_memory_limit(instant now) {
  platform::mutex_lock lock(mutex_);
  const std::uint64_t oversized = history_.oversized_weight();
  const auto all = subscribers_;
  lock.unlock();
  memory_.enforce_limit(*all, oversized + searches_.held_bytes(), now);
}

// Joining and leaving ----------------------------------------------------------------------------

hub::admission hub::subscribe(const subscription& request, std::string peer) {
  interest wanted{filter(request.wanted), request.after, request.part};
  const auto journal = host_.journal();
  // If there is a journal, catch_up feeds a subscriber that resumes, so no history is needed here.
  const bool reads_history = request.replay_count() != 0 && (!journal || request.after.empty());

  platform::mutex_lock lock(mutex_);
  format_history();
  std::unique_ptr<catch_up> own_thread;
  if (wanted.matching.searches()) {
    if (count_searches(*subscribers_) >= most_searches) return {};
    own_thread = std::make_unique<catch_up>(*this, searches_);
  }
  catch_up* const thread = own_thread ? own_thread.get() : &catch_up_;
  auto joined = std::make_shared<subscriber>(request, std::move(peer), options_, std::move(wanted),
                                             with_journal(journal.get(), history_.end()),
                                             journal != nullptr, [thread] { thread->wake(); });
  if (own_thread) {
    own_thread->serve(joined);
    search_threads_[joined.get()] = std::move(own_thread);
  }

  auto longer = std::make_shared<subscriber_list>(*subscribers_);
  longer->push_back(joined);
  subscribers_ = std::move(longer);
  if (!request.follow) joined->finish(frame_kind::end);
  if (closed_) joined->finish(frame_kind::heartbeat);
  const history::snapshot past = history_.take_snapshot(reads_history);
  lock.unlock();
  return {joined, replay_.start(*joined, request, past, journal.get())};
}

void hub::unsubscribe(subscriber& leaving) {
  leaving.leave();
  const platform::mutex_lock lock(mutex_);
  auto shorter = std::make_shared<subscriber_list>(*subscribers_);
  std::erase_if(*shorter, [&](const auto& each) { return each.get() == &leaving; });
  subscribers_ = std::move(shorter);

  std::erase_if(stopping_, std::mem_fn(&catch_up::ended));
  if (auto own_thread = search_threads_.extract(&leaving)) {
    stopping_.emplace_back(std::move(own_thread.mapped()))->stop();
  }
}

std::shared_ptr<const subscriber_list> hub::subscribers() const {
  const platform::mutex_lock lock(mutex_);
  return subscribers_;
}

void hub::close() {
  queries_.close();
  const platform::mutex_lock lock(mutex_);
  closed_ = true;
  for (const auto& each : *subscribers_) each->finish(frame_kind::heartbeat);
}

// Reading history --------------------------------------------------------------------------------

history::snapshot hub::history_after(const cursor& reached) const {
  const platform::mutex_lock lock(mutex_);
  return history_.snapshot_after(reached);
}

std::shared_ptr<running_query> hub::start_query(query_runner::query work) {
  platform::mutex_lock lock(mutex_);
  history::snapshot recent = history_.take_snapshot(true);
  lock.unlock();
  return queries_.start({std::move(recent), host_.journal()}, std::move(work));
}

bool hub::rejoin(subscriber& behind, std::uint64_t rewinds) {
  bool rejoined = false;
  const platform::mutex_lock lock(mutex_);
  const cursor& end = history_.end();
  behind.update(rewinds, [&](outbox& box) {
    rejoined = box.stands_at(end);
    if (rejoined) box.rejoin();
  });
  return rejoined;
}

std::optional<found_record> hub::find_in_history(std::uint64_t seq) {
  const platform::mutex_lock lock(mutex_);
  format_history();
  return history_.find(seq);
}

std::string hub::where_else() const {
  const std::string file = host_.history_file();
  return file.empty() ? "" : "; earlier records are in " + file;
}

}  // namespace logchute
