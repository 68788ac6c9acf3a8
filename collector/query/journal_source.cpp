#include "collector/query/journal_source.h"

#include <fmt/format.h>

#include "collector/query/chunk_search.h"
#include "logchute/queue.h"

namespace logchute {

// Seeking ----------------------------------------------------------------------------------------

void journal_source::seek(const filter& matching, const read_request& request) {
  matching_ = &matching;
  search_ = std::make_shared<chunk_search>(matching, request.counting);
  largest_ = request.largest;
  wants_whole_chunks_ = request.place.has_value();
  follows_cursor_ = !request.place && !request.after.empty();
  without_match_.clear();
  index_.reset();
  if (request.place) return read_from(*request.place);
  index_.emplace(folder_);
  if (!request.wants_last()) {
    return read_from(follows_cursor_ ? place_after(request) : place_in_time());
  }
  chunks_.reset();
  restart_jobs();
  earliest_match_ = search_end_ = request.before ? place_of(*request.before) : index_->end();
  range_ = static_cast<std::size_t>(std::ranges::count_if(
      index_->ranges(), [&](const auto& each) { return each.last.range_start() <= search_end_; }));
  bytes_to_search_ = request.search_limit;
}

void journal_source::read_from(const journal_position& start) {
  range_ = 0;
  chunks_.emplace(folder_, given_end_ = start);
  restart_jobs();
}

// Returns the start of the chunk that holds record `wanted`. If no chunk does, returns the start of
// that queue's last chunk, or the journal's end if the journal has nothing from that queue.
journal_position journal_source::place_of(const logchute::position& wanted) const {
  const auto* newest = index_->last_of(wanted.queue_identity);
  if (newest == nullptr) return index_->end();
  return index_->place_of(wanted.queue_identity, wanted.least()).value_or(newest->last.start());
}

// Returns where to start reading to get every record after the request's cursor, in all its queues.
journal_position journal_source::place_after(const read_request& request) const {
  std::optional<journal_position> unread;
  journal_position read = index_->start();
  for (const logchute::position& each : request.after.positions()) {
    if (const auto place = index_->place_of(each.queue_identity, each.least())) {
      unread = std::min(*place, unread.value_or(*place));
    } else if (const auto* newest = index_->last_of(each.queue_identity)) {
      read = std::max(read, newest->last.end());
    } else if (request.live_start.find(each.queue_identity) != nullptr) {
      read = index_->end();  // that queue is newer than everything in the journal
    }
  }
  return unread.value_or(read);
}

// Returns the start of the first chunk with a record at or after the filter's start time. If
// records are missing just before that chunk, they may have matched, so it returns the gap's start.
journal_position journal_source::place_in_time() const {
  const auto reaches = [&](const chunk& each) {
    return each.range_summary.latest_ns >= matching_->since_ns();
  };
  journal_position too_early = index_->start();
  for (const journal_index::chunk_range& each : index_->ranges()) {
    if (reaches(each.last)) {
      const journal_position place = index_->first_where(each, reaches);
      return place == each.last.range_start() ? too_early : place;
    }
    too_early = each.last.end();
  }
  return too_early;
}

// Jobs -------------------------------------------------------------------------------------------

void journal_source::restart_jobs() {
  ahead_.emplace(threads_);
  unlisted_ = {};
  listed_.clear();
  being_searched_.clear();
}

std::optional<journal_run> journal_source::take_run(bool (journal_source::*add_job)()) {
  if (ahead_->empty()) adds_no_more_ = false;
  try {
    while (!adds_no_more_ && ahead_->wants_more()) adds_no_more_ = !(this->*add_job)();
  } catch (const error&) {
    if (ahead_->empty()) throw;
    adds_no_more_ = true;  // take the earlier jobs first; the error will then come again
  }
  return ahead_->empty() ? std::nullopt : std::optional(ahead_->take());
}

void journal_source::add_search_job(reached_chunk which) {
  const bool all_or_none = wants_whole_chunks_ || which.found.start() < which.from;
  ahead_->add([search = search_, which = std::move(which), all_or_none] {
    return which.to_run(search->read(which, all_or_none));
  });
}

void journal_source::add_finished_job(journal_run run) {
  ahead_->add([run = std::move(run)] { return run; });
}

// Searching backwards ----------------------------------------------------------------------------

std::optional<record_batch_ptr> journal_source::previous() {
  const auto run =
      bytes_to_search_ != 0 ? take_run(&journal_source::add_previous_chunk) : std::nullopt;
  if (!run) return std::nullopt;
  const chunk found = being_searched_.front();
  being_searched_.pop_front();
  searched_start_ = found.start();
  searched_rows_ = run->rows;

  if (!run->records->empty() || (matching_->searches() && search_->may_hold_match(found.summary))) {
    bytes_to_search_ -= std::min(bytes_to_search_, found.plain_size);
  }
  if (run->lost != 0) {
    earliest_match_ = found.start();  // reading then meets the damage, and reports it
  } else if (run->records->empty()) {
    if (without_match_.empty() || without_match_.front().start != found.end()) {
      without_match_.push_front({.end = found.end()});
    }
    without_match_.front().start = found.start();
  }
  return run->records;
}

bool journal_source::add_previous_chunk() {
  while (listed_.empty() || !search_->may_hold_match(listed_.back().range_summary)) {
    // If no chunk of the range up to this one can match, also skip the range's unlisted chunks.
    if (!listed_.empty()) unlisted_.from = unlisted_.to;
    listed_.clear();
    if (unlisted_.from < unlisted_.to) {
      list_earlier_chunks();
    } else if (range_ != 0 && ahead_->empty()) {
      open_previous_range();
    } else {
      return false;
    }
  }
  being_searched_.push_back(listed_.back());
  add_search_job({unlisted_.file, listed_.back(), listed_.back().start()});
  listed_.pop_back();
  return true;
}

void journal_source::open_previous_range() {
  const journal_index::chunk_range& within = index_->ranges()[range_ - 1];
  const chunk& last = within.last;
  unlisted_ = {};
  if (auto file = search_->may_hold_match(last.range_summary) ? index_->open(within) : nullptr) {
    const auto is_later = [&](const chunk& each) { return each.start() > search_end_; };
    const auto later = is_later(last)
                           ? file->bisect(last.range_offset, last.offset + 1, is_later).after
                           : std::nullopt;
    unlisted_ = {std::move(file), last.range_offset, later ? later->offset : last.offset + 1};
  }
  --range_;
}

// A chunk's header says where the next chunk starts, but not where the previous one does. So this
// function goes back `step` bytes, and reads forwards from the first header that it finds there.
void journal_source::list_earlier_chunks() {
  const auto& [file, from, to, step] = unlisted_;
  const std::uint64_t start = to - std::min(to - from, step);
  std::vector<chunk> found;
  for (auto each = file->first_in(start, to); each; each = file->first_in(each->end_offset(), to)) {
    found.push_back(*each);
  }
  listed_ = std::move(found);
  unlisted_.to = start;
  unlisted_.step = std::min(4 * step, 4 * MiB);
}

void journal_source::start_at(const record_batch& records, std::size_t offset) {
  earliest_match_ = searched_start_;
  std::size_t before = 0;
  for (const entry each : entries(records.bytes.view().substr(0, offset))) {
    earliest_match_.ordinal += ordinals_of(decode(each));
    ++before;
  }
  // Also count the records that the search has left out of `records`, one position for each.
  if (!searched_rows_.empty()) earliest_match_.ordinal += searched_rows_[before] - before;
}

void journal_source::end_search() { read_from(earliest_match_); }

// Reading forwards -------------------------------------------------------------------------------

std::optional<read_step> journal_source::next() {
  std::optional<journal_run> run = take_run(&journal_source::add_next_chunk);
  if (!run) return {};
  given_end_ = run->end;
  return read_step{.records = std::move(run->records),
                   .lost = run->lost,
                   .cause = std::string(run->lost != 0 ? run->cause : ""),
                   .start = run->start,
                   .end = run->end,
                   .left_unread = run->left_unread,
                   .weights = std::move(run->weights),
                   .first = std::exchange(follows_cursor_, false)};
}

bool journal_source::add_next_chunk() {
  if (index_ && !follows_cursor_ && pass_range()) return true;
  std::optional<reached_chunk> reached = chunks_->peek();
  if (!reached) return false;
  // All waiting jobs must read the same file, since a reader may use only a few file descriptors.
  if (ahead_->empty()) file_of_jobs_ = reached->file;
  if (file_of_jobs_.lock() != reached->file) return false;
  const chunk& found = reached->found;
  chunks_->pass(found);

  const bool leaves_unread = is_too_large(*reached) && search_->may_hold_match(found.summary);
  if (!leaves_unread && !is_without_match(found)) {
    add_search_job(std::move(*reached));
    return true;
  }
  journal_run run = reached->to_run(reached->no_records());
  run.left_unread = leaves_unread;
  if (leaves_unread) run.start = found.start();
  add_finished_job(std::move(run));
  return true;
}

// Skips the rest of the next range of chunks, if nothing in it can match and no gap precedes it.
bool journal_source::pass_range() {
  const auto& all = index_->ranges();
  const journal_position reached = chunks_->position();
  while (range_ < all.size() && all[range_].last.end() <= reached) ++range_;
  if (range_ == all.size()) return false;
  const chunk& last = all[range_].last;
  if (search_->may_hold_match(last.range_summary) ||
      reached.records_until(last.range_start()) != 0) {
    return false;
  }
  chunks_.emplace(folder_, last.end());
  journal_run run{.start = last.end(), .end = last.end()};
  run.records = new_batch(last.queue, last.next_seq, last.next_seq);
  add_finished_job(std::move(run));
  return true;
}

// Whether the chunk holds a single record that is larger than read_request::largest, and no records
// are missing before it.
bool journal_source::is_too_large(const reached_chunk& which) const {
  const journal_position start = which.found.start();
  return which.found.summary.largest > largest_ && start.records_until(which.found.end()) == 1 &&
         start >= which.from && which.from.records_until(start) == 0;
}

// Whether the backward search has found no match in this chunk. Ask about the oldest chunk first.
bool journal_source::is_without_match(const chunk& which) {
  while (!without_match_.empty() && without_match_.front().end < which.end()) {
    without_match_.pop_front();
  }
  return !without_match_.empty() && without_match_.front().start <= which.start();
}

std::optional<found_record> find_in_journal(const std::string& folder, std::uint64_t seq) {
  const auto place = journal_index(folder).place_of_newest(seq);
  journal_source source(folder);
  const filter everything({});
  const auto step =
      place ? record_reader(source, everything, {.place = place}).next() : std::nullopt;
  if (step && seq < step->records->first_seq && step->cause == damaged_in_journal) {
    throw error(fmt::format("record {} is in a damaged part of the journal", seq));
  }
  return step ? find_record(step->records, seq) : std::nullopt;
}

std::string journal_shortfall(const journal_index& index, const subscription& request) {
  if (!request.after.empty()) {
    return index.last_of(request.after.positions().back().queue_identity) != nullptr
               ? ""
               : std::string(earlier_queue_note);
  }
  if (index.start().ordinal == 0 || index.ranges().empty()) return "";
  const chunk& oldest = index.ranges().front().last;
  const bool reaches =
      request.replay_count() <= index.start().records_until(index.end()) ||
      request.wanted.since_ns.value_or(INT64_MIN) >= oldest.range_summary.earliest_ns;
  return reaches ? "" : fmt::format("the journal reaches back only to record {}", oldest.range_seq);
}

}  // namespace logchute
