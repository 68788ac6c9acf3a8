#include "collector/subscribe/catch_up.h"

#include <fmt/format.h>

#include "collector/base/report.h"
#include "collector/subscribe/hub.h"

namespace logchute {
namespace {

// How long a subscriber waits for a journal that has hung, before it continues without the journal.
constexpr std::chrono::seconds journal_timeout{30};
constexpr std::chrono::milliseconds look_again{2};

bool has_loss(const read_step& step) {
  for (const entry each : entries(step.bytes())) {
    if (each.header.kind == entry_kind::loss) return true;
  }
  return step.lost != 0;
}

}  // namespace

// One step of catching up: it gives one subscriber about one journal chunk of records.
class catch_up::refill_step {
 public:
  refill_step(hub& source, subscriber& target, outbox::lag lag)
      : hub_(source),
        target_(target),
        state_(target.catch_up_progress()),
        lag_(std::move(lag)),
        recent_(source.history_after(lag_.reached)),
        journal_(source.host().journal()) {}

  outcome take() {
    const bool rewound = std::exchange(state_.rewinds, lag_.rewinds) != lag_.rewinds;
    if (state_.history) return search_history();
    if (rewound) close_reader();
    if (lag_.finishing && state_.until.empty()) state_.until = recent_.end;
    if (state_.queue_in_history && !state_.until.empty() && lag_.reached.covers(state_.until)) {
      close_reader();
      return update([](outbox& box) { box.rejoin(); });
    }
    if (has_reached_history() && !searches_journal()) return from_history();
    if (!target_.with_outbox(std::mem_fn(&outbox::has_journal))) {
      return enter_history("came too fast to be searched");
    }
    if (!journal_) return enter_history("the journal has been turned off");
    try {
      return from_journal();
    } catch (const search_abandoned&) {
      throw;
    } catch (const std::exception& failure) {
      if (has_reached_history()) return from_history();
      return enter_history(failure.what(), true);
    }
  }

 private:
  template <class Change>
  outcome update(Change change) {
    target_.update(lag_.rewinds, change);
    return outcome::worked;
  }

  void close_reader() {
    state_.reader.reset();
    state_.history.reset();
    state_.journal.reset();
    state_.descriptors.reset();
    state_.next.reset();
    state_.stall = {};
  }

  [[nodiscard]] bool has_reached_history() const {
    return state_.queue_in_history && lag_.reached.covers(recent_.start);
  }
  // Searching the journal is faster than searching history (the recent records in memory), so a
  // search uses the journal for as long as it can.
  [[nodiscard]] bool searches_journal() const { return state_.journal && target_.searches(); }

  // Searches one more batch for the last N matches. When the search is done, the subscriber starts
  // at the earliest match.
  outcome search_history() {
    state_.reader->next();
    if (state_.reader->searching()) return outcome::worked;
    cursor start = state_.history->before_matches();
    close_reader();
    return update([&](outbox& box) { box.start_behind(std::move(start)); });
  }

  outcome from_history() {
    close_reader();
    if (recent_.record_batches.empty())
      return hub_.rejoin(target_, lag_.rewinds) ? outcome::worked : outcome::waiting;
    for (const record_batch_ptr& each : recent_.record_batches) give({each});
    return outcome::worked;
  }

  outcome from_journal() {
    if (!state_.reader) {
      // The last N records end where new records start, so wait until the journal has them all.
      const auto& request = state_.request;
      if (request && request->count != subscription::all && !journal_has(request->live_start) &&
          !journal_stalled()) {
        return outcome::waiting;
      }
      state_.descriptors = lease_for_journal_reader();
      const auto threads =
          target_.searches() ? reading_threads::in_background : reading_threads::none;
      state_.reader.emplace(
          state_.journal.emplace(journal_->folder(), threads), state_.matching,
          std::exchange(state_.request, {})
              .value_or(read_request{.after = lag_.reached, .live_start = recent_.end}));
    }
    // Check how far the journal has got before reading it. In the other order, records that are
    // stored between the two calls would be missed.
    const bool meets_history = journal_has(recent_.start);
    if (!state_.next) state_.next = state_.reader->next();
    if (state_.next) return give_next(*state_.next);
    if (has_reached_history()) return from_history();
    if (meets_history) return enter_history("");
    return journal_stalled() ? enter_history("the journal is not being written") : outcome::waiting;
  }

  outcome give_next(read_step& next) {
    if (next.records) {
      state_.queue_in_history = recent_.start.find(next.records->queue_identity) != nullptr;
      if (has_reached_history() && (!searches_journal() || has_loss(next))) return from_history();
      // The loss notice must wait until the earlier records have been sent.
      if (next.lost != 0 && !lag_.drained) return outcome::idle;
      next.records = hub_.memory().track_from_journal(std::move(next.records));
      give(next);
    }
    state_.next.reset();
    return outcome::worked;
  }

  void give(const read_step& step) {
    const record_batch_ptr& records = step.records;
    const interest& wanted = target_.wanted();
    interest rest{state_.matching, lag_.reached, wanted.part, state_.until};
    for (const position& each : wanted.after.positions()) rest.after.advance(each);

    classified_batch classified = hub_.memory().classify(records);
    const std::span<const entry_run> runs = classified.select(rest);
    const instant now = std::chrono::steady_clock::now();
    update([&](outbox& box) {
      if (step.lost != 0) box.miss(step.lost, step.notice());
      box.refill(runs, at_most_until(records->queue_identity, records->next_seq), now);
    });
    hub_.enforce_memory_limit(now);
  }

  // Moves the subscriber to the start of history (the recent records in memory), and reports the
  // skipped records as lost. `problem` says why the journal cannot supply them. It is empty if the
  // journal was read to its end.
  outcome enter_history(const std::string& problem, bool unreadable = false) {
    if (!lag_.drained) return outcome::idle;
    std::vector<position> starts = recent_.start.positions();
    std::uint64_t missing = 0;
    for (position& each : starts) {
      each = at_most_until(each.queue_identity, each.least());
      const position* reached = lag_.reached.find(each.queue_identity);
      const auto* passed_by = reached == nullptr && state_.reader && problem.empty()
                                  ? state_.journal->index().last_of(each.queue_identity)
                                  : nullptr;
      if (passed_by != nullptr) {  // the request started after this queue's last stored record
        each = position::at(each.queue_identity, std::max(each.least(), passed_by->last.next_seq));
      } else if (reached != nullptr || state_.resumed || !problem.empty()) {
        missing += count_gap(lag_.reached, each.queue_identity, each.least());
      }
    }
    close_reader();
    state_.request.reset();
    state_.queue_in_history = true;
    return update([&](outbox& box) {
      if (missing != 0) {
        box.miss(missing, fmt::format("at most that many, as they have left history, and {}",
                                      problem.empty() ? "are not in the journal" : problem));
      } else if (unreadable) {
        box.miss(1, "or any other number, as " + problem);
      }
      for (const position& each : starts) box.refill({}, each, {});
    });
  }

  [[nodiscard]] position at_most_until(std::uint64_t queue, std::uint64_t seq) const {
    const position* until = state_.until.find(queue);
    return position::at(queue, until != nullptr ? std::min(seq, until->least()) : seq);
  }

  [[nodiscard]] bool journal_has(const cursor& all_before) const {
    return journal_has_passed(*journal_, all_before);
  }

  bool journal_stalled() { return state_.stall.lasts_over(journal_timeout, *journal_); }

  hub& hub_;
  subscriber& target_;
  catch_up_state& state_;
  const outbox::lag lag_;
  const history::snapshot recent_;
  const std::shared_ptr<const journal_progress> journal_;
};

catch_up::~catch_up() {
  stop();
  if (thread_.joinable()) thread_.join();
}

void catch_up::stop() {
  const platform::mutex_lock lock(mutex_);
  stopped_.store(true);
  changed_.notify_one();
}

void catch_up::wake() {
  const platform::mutex_lock lock(mutex_);
  woken_ = true;
  changed_.notify_one();
  if (thread_.joinable() || stopped_) return;
  try {
    running_ = true;
    thread_ = std::thread([this] { work(); });
  } catch (const std::system_error& failure) {
    running_ = false;  // the subscriber's next heartbeat tries again
    report(std::string("cannot start a thread for a subscriber: ") + failure.what());
  }
}

void catch_up::work() {
  for (outcome round = outcome::idle;;) {
    {
      platform::mutex_lock lock(mutex_);
      const auto called = [&]()
                              ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return woken_ || stopped_; };
      if (round == outcome::idle) changed_.wait(lock, called);
      if (round == outcome::waiting) changed_.wait_for(lock, look_again, called);
      if (stopped_) break;
      woken_ = false;
    }
    round = searches_ != nullptr ? serve_searcher() : serve_all();
  }
  running_ = false;
}

catch_up::outcome catch_up::serve_all() {
  outcome round = outcome::idle;
  const auto all = hub_.subscribers();
  for (const auto& each : *all) {
    if (auto lag = each->searches() ? std::nullopt : each->wants_more()) {
      round = std::max(round, refill_step(hub_, *each, std::move(*lag)).take());
    }
  }
  return round;
}

catch_up::outcome catch_up::serve_searcher() try {
  const std::shared_ptr<subscriber> searcher = searcher_.lock();
  if (!searcher) return outcome::idle;

  const search_scheduler::turn turn(*searches_, stopped_);
  outcome last = outcome::worked;
  while (last == outcome::worked) {
    search_scope::end_step();
    auto lag = searcher->wants_more();
    last = lag ? refill_step(hub_, *searcher, std::move(*lag)).take() : outcome::idle;
  }
  return last;
} catch (const search_abandoned&) {
  return outcome::idle;
}

}  // namespace logchute
