#include "collector/query/journal_source.h"

#include <fmt/format.h>

#include "logchute/queue.h"

namespace logchute {

bool journal_source::may_hold_match(const chunk_summary& summary) const {
  // The bit for loss notices is above the bits of all levels, so a chunk with a notice passes.
  return summary.levels >> static_cast<int>(matching_->least_level()) != 0 &&
         summary.latest_ns >= matching_->since_ns() && summary.earliest_ns <= matching_->until_ns();
}

bool journal_source::may_hold_match(const chunk_file& file, const chunk& which) const {
  const auto admits = [&](const record& example) { return matching_->admits_source(example); };
  return may_hold_match(which.summary) && (matching_->admits_every_source() ||
                                           (which.summary.levels & chunk_summary::loss_bit) != 0 ||
                                           file.may_have_source(which, admits));
}

// Seeking ----------------------------------------------------------------------------------------

void journal_source::seek(const filter& matching, const read_request& request) {
  matching_ = &matching;
  largest_ = request.largest;
  follows_cursor_ = !request.place && !request.after.empty();
  range_ = 0;
  chunks_.reset();
  index_.reset();
  if (request.place) {
    chunks_.emplace(folder_, *request.place);
    return;
  }
  index_.emplace(folder_);
  if (request.wants_last()) {
    earliest_match_ = search_end_ = request.before ? place_of(*request.before) : index_->end();
    range_ =
        static_cast<std::size_t>(std::ranges::count_if(index_->ranges(), [&](const auto& each) {
          return each.last.range_start() <= search_end_;
        }));
    bytes_to_search_ = request.search_limit;
  } else {
    chunks_.emplace(folder_, follows_cursor_ ? place_after(request) : place_in_time());
  }
}

// Where the chunk with that record starts, or else the last chunk of its queue, or else the end.
journal_position journal_source::place_of(const logchute::position& wanted) const {
  const auto* newest = index_->last_of(wanted.queue_identity);
  if (newest == nullptr) return index_->end();
  return index_->place_of(wanted.queue_identity, wanted.least()).value_or(newest->last.start());
}

// The earliest record that the cursor has not passed, in any of the cursor's queues.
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

// The first chunk that reaches the filter's start time. If a gap lies just before that chunk, the
// gap may have held matching records, so reading starts before the gap.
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

// Searching backwards ----------------------------------------------------------------------------

std::optional<record_batch_ptr> journal_source::previous() {
  if (bytes_to_search_ == 0 || range_ == 0) return std::nullopt;
  const journal_index::chunk_range& within = index_->ranges()[range_ - 1];
  if (!searched_file_ && may_hold_match(within.last.range_summary)) {
    searched_file_ = index_->open(within);
    searched_offset_ = within.last.offset + 1;
    if (searched_file_ && within.last.start() > search_end_) {
      const auto is_later = [&](const chunk& each) { return each.start() > search_end_; };
      const auto later =
          searched_file_->bisect(within.last.range_offset, searched_offset_, is_later).after;
      if (later) searched_offset_ = later->offset;
    }
  }
  const auto found = searched_file_
                         ? searched_file_->last_in(within.last.range_offset, searched_offset_)
                         : std::nullopt;
  if (!found || !may_hold_match(found->range_summary)) {
    searched_file_.reset();
    --range_;
    return record_batch_ptr();
  }
  searched_offset_ = found->offset;
  return may_hold_match(*searched_file_, *found) ? unpack(*found) : nullptr;
}

// Null if the chunk is damaged or cannot match.
record_batch_ptr journal_source::unpack(const chunk& which) {
  bytes_to_search_ -= std::min(bytes_to_search_, which.plain_size);
  searched_start_ = which.start();
  record_batch_ptr records = searched_file_->read(which);
  if (!records) {
    earliest_match_ = which.start();  // reading then meets the damage, and reports it
    return nullptr;
  }
  const pattern* search = matching_->search();
  const bool has_loss = (which.summary.levels & chunk_summary::loss_bit) != 0;
  if (search != nullptr && !has_loss && !search->may_be_within(records->bytes.view())) return {};
  return records;
}

void journal_source::start_at(const record_batch& records, std::size_t offset) {
  earliest_match_ = searched_start_;
  for (const entry each : entries(records.bytes.view().substr(0, offset))) {
    earliest_match_.ordinal += ordinals_of(decode(each));
  }
}

void journal_source::end_search() {
  range_ = 0;
  searched_file_.reset();
  chunks_.emplace(folder_, earliest_match_);
}

// Reading forwards -------------------------------------------------------------------------------

// Passes over the rest of the next range, if nothing in it can match and no gap comes before it.
std::optional<read_step> journal_source::pass_range() {
  const auto& all = index_->ranges();
  while (range_ < all.size() && all[range_].last.end() <= position()) ++range_;
  if (range_ == all.size()) return {};
  const chunk& last = all[range_].last;
  if (may_hold_match(last.range_summary) || position().records_until(last.range_start()) != 0) {
    return {};
  }
  chunks_.emplace(folder_, last.end());
  return read_step{.records = std::make_shared<record_batch>(
                       record_batch{last.queue, last.next_seq, last.next_seq}),
                   .start = last.end(),
                   .end = last.end()};
}

std::optional<read_step> journal_source::next() {
  if (index_ && !follows_cursor_) {
    if (auto passed = pass_range()) return passed;
  }
  auto run = chunks_->next(
      [&](const chunk_file& file, const chunk& each) { return may_hold_match(file, each); },
      largest_);
  if (!run) return {};
  return read_step{.records = std::move(run->records),
                   .lost = run->lost,
                   .cause = std::string(run->lost != 0 ? run->cause : ""),
                   .start = run->start,
                   .end = run->end,
                   .left_unread = run->left_unread,
                   .first = std::exchange(follows_cursor_, false)};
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
