#include "collector/subscribe/replay.h"

#include <fmt/format.h>

#include "collector/subscribe/hub.h"

namespace logchute {
namespace {

bool knows_cursors_queue(const cursor& history_start, const subscription& request) {
  return history_start.find(request.after.positions().back().queue_identity) != nullptr;
}

// Returns nothing if the journal (on disk) has no older records than history (in memory). Otherwise
// returns a note for the user on what the journal lacks, which may be empty.
std::optional<std::string> journal_note(const journal_progress& journal,
                                        const subscription& request, const cursor& history_start) {
  const bool resumes = !request.after.empty();
  if (resumes && knows_cursors_queue(history_start, request)) return "";
  try {
    const bool passed = journal_has_passed(journal, history_start);
    const journal_index index(journal.folder());
    if (!resumes && passed && !has_older_records(index, history_start)) return std::nullopt;
    return journal_shortfall(index, request);
  } catch (const error&) {
    return "";  // catch_up will meet the same error, and tell the subscriber
  }
}

// Whether to skip history, and read only the journal, which reaches further back. That is best for
// a request for all records, and for a search, which is far faster in the journal's columns.
bool is_history_needless(const journal_progress& journal, const filter& matching,
                         const subscription& request, const cursor& history_end) {
  return request.replay_count() == subscription::all ||
         (request.replay_count() != 0 && matching.searches() &&
          journal_has_passed(journal, history_end));
}

}  // namespace

std::string replay::start(subscriber& joined, const subscription& request,
                          const history::snapshot& past, const journal_progress* journal) {
  const bool resumes = !request.after.empty();
  catch_up_state& later = joined.catch_up_progress();
  if (!request.follow) later.until = past.end;

  // History does not know the times of an earlier collector's records, so prefer a working journal.
  const bool reaches_since = request.wanted.since_ns && !resumes &&
                             (journal == nullptr || journal->now().failing) &&
                             past.starts_by(*request.wanted.since_ns);
  const auto start_in_journal = [&] {
    std::optional<std::string> note = journal_note(*journal, request, past.start);
    if (!note) return note;
    later.request = read_request::of(request, past.end);
    later.resumed = resumes;
    later.queue_in_history = false;
    joined.with_outbox([&](outbox& box) { box.start_behind(request.after); });
    return note;
  };
  const bool may_use_journal = journal != nullptr && !reaches_since;
  const bool journal_first =
      may_use_journal && is_history_needless(*journal, later.matching, request, past.end);
  if (const auto note = journal_first ? start_in_journal() : std::nullopt) return *note;
  selection selected = select(later.matching, request, past);
  const bool falls_short = !selected.enough && !reaches_since;
  if (may_use_journal && !journal_first && falls_short) {
    if (const auto note = start_in_journal()) return *note;
  }

  if (selected.runs) {
    const instant now = std::chrono::steady_clock::now();
    joined.with_outbox([&](outbox& box) { box.replay(*selected.runs, now); });
    selected.runs.reset();
    hub_.enforce_memory_limit(now);  // selecting few records of a batch copies them
  } else if (request.replay_count() == subscription::all) {
    joined.with_outbox([&](outbox& box) { box.start_behind(past.start); });
  } else {
    later.reader.emplace(later.history.emplace(past), later.matching, read_request::of(request));
    joined.with_outbox([&](outbox& box) { box.start_behind(past.end); });
  }
  for (const read_step& gap : selected.gaps) {
    joined.with_outbox([&](outbox& box) { box.miss(gap.lost, gap.notice()); });
  }

  if (resumes) {
    if (knows_cursors_queue(past.start, request)) return "";
    return std::string(earlier_queue_note) + hub_.where_else();
  }
  const std::uint64_t oldest = past.start.positions().back().least();
  if (!falls_short || oldest == 1) return "";
  return fmt::format("history reaches back only to record {}{}", oldest, hub_.where_else());
}

replay::selection replay::select(const filter& matching, const subscription& request,
                                 const history::snapshot& past) {
  using std::chrono::steady_clock;
  history_source source(past, request.after.empty() ? "" : hub_.where_else());
  record_reader reader(source, matching, read_request::of(request));
  const interest wanted{matching, request.after, request.part};

  platform::mutex_lock lock(mutex_);
  const instant start = steady_clock::now();
  const instant deadline = budget_.deadline(start, 1);
  lock.unlock();

  const search_scope scope([&](std::string_view) { return steady_clock::now() < deadline; });
  selection result{.runs = std::vector<entry_run>()};
  try {
    reader.read_all([&](const read_step& step) {
      if (step.lost != 0) result.gaps.push_back(step);
      classified_batch classified = hub_.memory().classify(step.records, step.offset);
      std::ranges::copy(classified.select(wanted), std::back_inserter(*result.runs));
    });
    result.enough = reader.found_enough();
  } catch (const search_abandoned&) {
    result.runs.reset();
  }
  lock.lock();
  if (matching.searches()) budget_.spend(steady_clock::now() - start);
  return result;
}

}  // namespace logchute
