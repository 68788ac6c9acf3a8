#include "collector/stream/selection.h"

#include <fmt/format.h>

#include <algorithm>

#include "collector/stream/glob.h"

namespace logchute {
namespace {

constexpr std::uint64_t run_overhead = 96;  // its place in an outbox

bool same_source(const record& a, const record& b) {
  return a.header.pid == b.header.pid && a.header.level == b.header.level &&
         a.low_priority == b.low_priority && a.logger == b.logger && a.process == b.process;
}

}  // namespace

sorted_parcel::sorted_parcel(parcel_ptr records, const stream_options& options, memory_meter& meter)
    : records_(std::move(records)), options_(options), meter_(meter) {
  for (const entry item : entries(records_->bytes.view())) {
    const record decoded = decode(item);
    earliest_ns_ = std::min(earliest_ns_, decoded.header.time_ns);
    latest_ns_ = std::max(latest_ns_, decoded.header.time_ns);
    has_loss_ |= decoded.lost != 0;
    has_large_ |= is_large(item);
    const priority rank = decoded.lost != 0 ? high : note_source(decoded);
    extend(whole_, item, decoded, is_large(item) ? low : rank);
  }
}

priority sorted_parcel::rank_of(const record& item) const {
  if (item.low_priority || matches_any(options_.low_topics, item.logger)) return low;
  return item.header.level >= level::error ? high : normal;
}

priority sorted_parcel::note_source(const record& item) {
  if (too_many_sources_) return rank_of(item);
  for (const source& known : sources_) {
    if (same_source(known.example, item)) return known.rank;
  }
  too_many_sources_ = sources_.size() == most_sources;
  return sources_.emplace_back(source{item, rank_of(item)}).rank;
}

sorted_parcel::share sorted_parcel::judge(const interest& wanted) const {
  const filter& matching = wanted.matching;
  const auto admitted = static_cast<std::size_t>(std::ranges::count_if(
      sources_, [&](const source& each) { return matching.admits_source(each.example); }));

  if (!has_loss_) {
    if (admitted == 0 && !too_many_sources_) return share::none;
    if (latest_ns_ < matching.since_ns() || earliest_ns_ > matching.until_ns()) return share::none;
  }
  if (const pattern* search = matching.search()) {
    return has_loss_ || search->may_be_within(records_->bytes.view()) ? share::some : share::none;
  }
  const position* after = wanted.after.find(records_->queue_identity);
  const bool all =
      (too_many_sources_ ? matching.admits_every_source() : admitted == sources_.size()) &&
      matching.admits_time(earliest_ns_) && matching.admits_time(latest_ns_) &&
      (after == nullptr || std::ranges::max(after->next) <= records_->first_seq) &&
      !(wanted.part && has_large_);
  return all ? share::all : share::some;
}

std::span<const run> sorted_parcel::select(const interest& wanted, std::uint64_t skip) {
  const share verdict = judge(wanted);
  if (verdict == share::none) return {};
  if (verdict == share::all && skip == 0) {
    if (!std::exchange(whole_settled_, true)) settle(whole_);
    return whole_;
  }

  chosen_.clear();
  const position* after = wanted.after.find(records_->queue_identity);
  // Not the runs' own bytes, which settle() may have moved.
  entries rest(records_->bytes.view());
  for (const run& each : whole_) {
    for (std::size_t left = each.bytes.size(); left != 0; ++rest) {
      const entry item = *rest;
      left -= item.bytes().size();
      if (after != nullptr && item.seq() < after->next[each.rank]) continue;
      const record decoded = decode(item);
      if (!wanted.matching.admits(decoded)) continue;
      if (skip != 0) {
        --skip;
      } else if (wanted.part && is_large(item) && decoded.lost == 0 &&
                 wanted.part->of(decoded.message).size() != decoded.message.size()) {
        chosen_.push_back(part_of(decoded, *wanted.part));
      } else {
        extend(chosen_, item, decoded, each.rank);
      }
    }
  }
  settle(chosen_);
  return chosen_;
}

void sorted_parcel::extend(std::vector<run>& runs, const entry& item, const record& decoded,
                           priority rank) const {
  const std::string_view bytes = item.bytes();
  const bool fragmented = is_large(item);
  if (!runs.empty() && !fragmented) {
    run& last = runs.back();
    if (last.rank == rank && !last.fragmented &&
        last.bytes.data() + last.bytes.size() == bytes.data()) {
      last.bytes = {last.bytes.data(), last.bytes.size() + bytes.size()};
      last.records += records_in(decoded);
      return;
    }
  }
  runs.push_back(
      {.bytes = bytes, .records = records_in(decoded), .rank = rank, .fragmented = fragmented});
}

// A record of its own, so that a few bytes of a large one do not keep all of it alive.
run sorted_parcel::part_of(const record& item, const byte_range& range) const {
  const std::string_view part = range.of(item.message);
  const std::string marker = fmt::format(" [bytes {} of {}; logchute show {}]", range.text(),
                                         item.message.size(), item.seq);
  log_header header = item.header;
  header.extras_size = 0;
  const auto size = static_cast<std::uint32_t>(sizeof header + item.process.size() +
                                               item.logger.size() + part.size() + marker.size());
  auto copy = std::make_shared<parcel>(parcel{records_->queue_identity, item.seq, item.seq + 1});
  char* to = store(append_entry(copy->bytes, {item.seq, size, entry_kind::log, 0, 0}), header);
  for (const std::string_view piece : {item.process, item.logger, part, std::string_view(marker)}) {
    to = put(to, piece);
  }
  return {.owner = meter_.track(copy),
          .bytes = copy->bytes.view(),
          .records = 1,
          .charge = weight_of(*copy) + run_overhead,
          .rank = low,
          .fragmented = size > options_.large_size};
}

// Gives an owner and a charge to each run that has none. Sub-queues are shed separately, so each
// pays for the whole parcel; one that has only a sliver of it gets a copy of that instead.
void sorted_parcel::settle(std::vector<run>& runs) const {
  for (const priority rank : priorities) {
    const auto unsettled = [&](const run& each) { return each.rank == rank && !each.owner; };
    std::uint64_t total = 0;
    for (const run& each : runs) total += unsettled(each) ? each.bytes.size() : 0;
    if (total == 0) continue;

    parcel_ptr owner = records_;
    if (total < records_->bytes.capacity() / 4) {
      auto copy = std::make_shared<parcel>(parcel{records_->queue_identity});
      char* to = copy->bytes.room(total);
      for (run& each : runs) {
        if (!unsettled(each)) continue;
        const char* start = std::exchange(to, put(to, each.bytes));
        each.bytes = {start, each.bytes.size()};
      }
      copy->bytes.end_at(to);
      owner = meter_.track(std::move(copy));
    }
    for (run& each : runs) {
      if (!unsettled(each)) continue;
      each.owner = owner;
      each.charge = weight_of(*owner) * each.bytes.size() / total + run_overhead;
    }
  }
}

}  // namespace logchute
