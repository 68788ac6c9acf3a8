#include "collector/query/selection.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstddef>

#include "collector/records/append_record.h"
#include "shared/record/fields.h"
#include "shared/util/glob.h"
#include "shared/util/hash.h"

namespace logchute {
namespace {

// A run is a series of adjacent entries. A subscriber's outbox needs this many bytes to list one.
constexpr std::uint64_t run_overhead = 96;
// Runs are kept short so that whole runs can fill a write. Splitting a run must visit its entries.
constexpr std::size_t longest_run = 32 * KiB;
constexpr std::size_t origin_at = offsetof(log_header, pid);

bool same_source(const record& a, const record& b) {
  return a.header.pid == b.header.pid && a.header.level == b.header.level &&
         a.low_priority == b.low_priority && a.logger == b.logger && a.process == b.process;
}

// The bytes that say where a log record comes from: the end of its header, and the names. Empty
// for a loss notice.
std::string_view origin_of(const entry& item, const record& decoded) {
  if (item.header.kind != entry_kind::log || decoded.lost != 0) return {};
  return {item.body.data() + origin_at, decoded.logger.data() + decoded.logger.size()};
}

void extend(std::vector<entry_run>& runs, std::string_view bytes, std::uint64_t records,
            priority rank, bool fragmented) {
  if (!runs.empty() && !fragmented) {
    entry_run& last = runs.back();
    if (last.rank == rank && !last.fragmented && last.bytes.size() < longest_run &&
        last.bytes.data() + last.bytes.size() == bytes.data()) {
      last.bytes = {last.bytes.data(), last.bytes.size() + bytes.size()};
      last.records += records;
      return;
    }
  }
  runs.push_back({.bytes = bytes, .records = records, .rank = rank, .fragmented = fragmented});
}

// Skips to the first entry that holds the text with which every match starts. False if none does.
bool skip_to_literal_prefix(entries& rest, const pattern& search) {
  const std::size_t at = search.find_literal_prefix(rest.rest());
  if (at == std::string_view::npos) return false;
  const char* const literal_prefix = rest.rest().data() + at;
  while (std::to_address((*rest).bytes().end()) <= literal_prefix) ++rest;
  return true;
}

}  // namespace

classified_batch::classified_batch(record_batch_ptr records, const stream_options& options,
                                   memory_meter& meter, std::size_t offset)
    : records_(std::move(records)), options_(options), meter_(meter) {
  std::vector<std::uint32_t> known(
      std::bit_ceil(std::min<std::size_t>(records_->bytes.size() / 256, 4096)));
  for (entries rest(records_->bytes.view().substr(offset)); !rest.empty();) {
    const entry first = *rest;
    const record decoded = decode(first);
    const bool large = is_large(first);
    const bool loss = decoded.lost != 0;
    has_loss_ |= loss;
    has_large_ |= large;
    note_time(decoded.header.time_ns);
    const std::uint32_t from = note_source(decoded, known);
    ++rest;
    const std::uint64_t alike =
        large || loss ? 0 : pass_alike(rest, first.header, origin_of(first, decoded));
    const priority if_small = loss ? high : sources_[from].rank;
    groups_.push_back({.bytes = {first.bytes().data(), rest.rest().data()},
                       .records = records_in(decoded) + alike,
                       .source = from,
                       .rank = large ? low : if_small,
                       .large = large,
                       .loss = loss});
  }
}

// Moves past the next records whose `origin` bytes (process, level and logger) are the same, and
// counts them. A burst comes mostly from one logger, and comparing is cheaper than decoding.
std::uint64_t classified_batch::pass_alike(entries& rest, const entry_header& first,
                                           std::string_view origin) {
  if (origin.empty()) return 0;
  const std::size_t before = rest.rest().size();
  std::uint64_t count = 0;
  for (; !rest.empty() && before - rest.rest().size() < longest_run; ++rest, ++count) {
    const entry next = *rest;
    if (next.header.kind != first.kind || next.header.flags != first.flags || is_large(next) ||
        next.body.size() < origin_at + origin.size() ||
        !same_bytes(next.body.data() + origin_at, origin)) {
      break;
    }
    note_time(load<std::int64_t>(next.body.data() + offsetof(log_header, time_ns)));
  }
  return count;
}

priority classified_batch::rank_of(const record& item) const {
  if (item.low_priority || matches_any(options_.low_topics, item.logger)) return low;
  return item.header.level >= level::error ? high : normal;
}

// Returns the index in sources_. `known` is a cache of those indexes, by hash. After a collision a
// source is listed twice, which does no harm.
std::uint32_t classified_batch::note_source(const record& item, std::span<std::uint32_t> known) {
  const std::uint64_t seed =
      std::uint64_t{item.header.pid} * 8 + static_cast<int>(item.header.level);
  std::uint32_t& index = known[hash(item.logger, seed) & (known.size() - 1)];
  if (sources_.empty() || !same_source(sources_[index].example, item)) {
    index = static_cast<std::uint32_t>(sources_.size());
    sources_.push_back({item, rank_of(item)});
  }
  return index;
}

void classified_batch::apply_prefilter(const prefilter& prefixes) {
  std::ranges::copy_if(groups_, std::back_inserter(prefiltered_.emplace()),
                       [&](const record_group& each) {
                         return each.loss || prefixes.find(each.bytes) != std::string_view::npos;
                       });
}

// Sets admitted_, and returns how many of sources_ (logger, level and process) pass the filter.
std::size_t classified_batch::admit_sources(const filter& matching) {
  admitted_.assign(sources_.size(), 1);
  if (matching.admits_every_source()) return sources_.size();
  std::ranges::transform(sources_, admitted_.begin(), [&](const source_class& each) {
    return matching.admits_source(each.example);
  });
  return static_cast<std::size_t>(std::ranges::count(admitted_, 1));
}

bool classified_batch::only_sources_matter(const interest& wanted) const {
  const position* after = wanted.after.find(records_->queue_identity);
  const position* before = wanted.before.find(records_->queue_identity);
  return !wanted.matching.searches() && wanted.matching.admits_time(earliest_ns_) &&
         wanted.matching.admits_time(latest_ns_) &&
         (after == nullptr || std::ranges::max(after->next) <= records_->first_seq) &&
         (before == nullptr || records_->next_seq <= before->least()) &&
         !(wanted.part && has_large_);
}

std::span<const entry_run> classified_batch::select(const interest& wanted) {
  const filter& matching = wanted.matching;
  const pattern* search = matching.search();
  const std::size_t admitted = admit_sources(matching);
  if (!has_loss_ &&
      (admitted == 0 || latest_ns_ < matching.since_ns() || earliest_ns_ > matching.until_ns() ||
       (search != nullptr && !matching.has_literal_prefix() &&
        !search->may_be_within(records_->bytes.view())))) {
    return {};
  }

  const bool by_source = only_sources_matter(wanted);
  const bool all = by_source && admitted == sources_.size();
  if (all && !whole_.empty()) return whole_;

  chosen_.clear();
  for (const record_group& each :
       matching.has_literal_prefix() && prefiltered_ ? *prefiltered_ : groups_) {
    if (admitted_[each.source] == 0 && !each.loss) continue;
    if (by_source) {
      extend(chosen_, each.bytes, each.records, each.rank, each.large);
    } else {
      choose_from(each, wanted);
    }
  }
  assign_owners(chosen_);
  if (!all) return chosen_;
  whole_ = std::move(chosen_);
  return whole_;
}

void classified_batch::choose_from(const record_group& from, const interest& wanted) {
  const position* after = wanted.after.find(records_->queue_identity);
  const position* before = wanted.before.find(records_->queue_identity);
  const bool needs_literal_prefix = !from.loss && wanted.matching.has_literal_prefix();
  for (entries rest(from.bytes); !rest.empty(); ++rest) {
    if (needs_literal_prefix && !skip_to_literal_prefix(rest, *wanted.matching.search())) return;
    const entry item = *rest;
    if (after != nullptr && item.seq() < after->next[from.rank]) continue;
    if (before != nullptr && item.seq() >= before->next[from.rank]) continue;
    const record decoded = decode(item);
    try {
      if (!from.loss && !wanted.matching.admits_content(decoded)) continue;
    } catch (const search_too_costly&) {
      chosen_.push_back(notice_for(decoded, from.rank));
      continue;
    }
    if (wanted.part && from.large && !from.loss &&
        wanted.part->of(decoded.message).size() != decoded.message.size()) {
      chosen_.push_back(part_of(decoded, *wanted.part));
    } else {
      extend(chosen_, item.bytes(), records_in(decoded), from.rank, from.large);
    }
  }
}

entry_run classified_batch::run_of(const record_batch_ptr& single, priority rank) const {
  return {.owner = meter_.track(single),
          .bytes = single->bytes.view(),
          .records = 1,
          .charge = weight_of(*single) + run_overhead,
          .rank = rank,
          .fragmented = is_large(*entries(single->bytes.view()))};
}

entry_run classified_batch::notice_for(const record& unsearched, priority rank) const {
  const std::uint64_t seq = unsearched.seq;
  auto notice = new_batch(records_->queue_identity, seq, seq + 1);
  append_loss(notice->bytes, seq, loss_now(1),
              fmt::format("record {0} is too large to search with this expression, and may not "
                          "have matched; get it with: logchute show {0}{1}",
                          seq, options_.queue_option));
  return run_of(notice, rank);
}

// Returns a record that has only `range` of the message. It is a copy, so that a few bytes do not
// keep a large record in memory.
entry_run classified_batch::part_of(const record& item, const byte_range& range) const {
  const std::string marker = fmt::format(" [bytes {} of {}; logchute show {}{}]", range.text(),
                                         item.message.size(), item.seq, options_.queue_option);
  field_list fields;
  each_field(item, [&](const field& each) { fields.add(each); });
  std::string extras;
  append_extra(extras, extra_tag::fields, fields.finish());
  const std::string message = std::string(range.of(item.message)) + marker;
  record shortened = item;
  shortened.extras = extras;
  shortened.message = message;
  auto copy = new_batch(records_->queue_identity, item.seq, item.seq + 1);
  append_record(copy->bytes, shortened);
  return run_of(copy, low);
}

// Sets `owner`, the batch that a run keeps alive, and `charge`, the run's share of that batch's
// memory. The runs of one priority can keep the batch alive alone, so together they are charged for
// the whole batch. If they are only a small part of the batch, they are copied instead.
void classified_batch::assign_owners(std::vector<entry_run>& runs) const {
  for (const priority rank : priorities) {
    const auto unowned = [&](const entry_run& each) { return each.rank == rank && !each.owner; };
    std::uint64_t total = 0;
    for (const entry_run& each : runs) total += unowned(each) ? each.bytes.size() : 0;
    if (total == 0) continue;

    record_batch_ptr owner = records_;
    if (total < records_->bytes.capacity() / 4) {
      auto copy = new_batch(records_->queue_identity);
      char* to = copy->bytes.room(total);
      for (entry_run& each : runs) {
        if (!unowned(each)) continue;
        const char* start = std::exchange(to, put(to, each.bytes));
        each.bytes = {start, each.bytes.size()};
      }
      copy->bytes.end_at(to);
      owner = meter_.track(std::move(copy));
    }
    for (entry_run& each : runs) {
      if (!unowned(each)) continue;
      each.owner = owner;
      each.charge = weight_of(*owner) * each.bytes.size() / total + run_overhead;
    }
  }
}

}  // namespace logchute
