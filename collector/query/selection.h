// Selects the records that a subscriber wants from a record batch, and gives each its priority.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "collector/protocol/stream_options.h"
#include "collector/protocol/subscription.h"
#include "collector/query/entry_run.h"
#include "collector/query/memory_meter.h"
#include "collector/records/filter.h"

namespace logchute {

// Which records a subscriber wants, and how much of each.
struct interest {
  filter matching;
  cursor after;
  std::optional<byte_range> part;
  cursor before;  // only earlier records are wanted; a queue not in this cursor has no end
};

// A record batch that has been read once for all subscribers. Its records are grouped by logger,
// level and process, so most filters can take or leave a whole group without decoding a record.
class classified_batch {
 public:
  // The entries before byte `offset` are left out.
  classified_batch(record_batch_ptr records, const stream_options& options, memory_meter& meter,
                   std::size_t offset = 0);

  // Finds, in one pass, the groups that any search may match. `prefixes` must hold the literal
  // prefix of every search that will call select().
  void apply_prefilter(const prefilter& prefixes);

  // Returns the wanted records in order, as runs of consecutive entries. The result is valid until
  // the next call. Within a search_scope, this may throw search_abandoned.
  std::span<const entry_run> select(const interest& wanted);

 private:
  // Stands for all records with the same logger, level, process and priority.
  // filter::admits_source() gives the same answer for all of them.
  struct source_class {
    record example;
    priority rank;
  };
  // Adjacent records of one source_class, or one large record, or one notice of lost records.
  struct record_group {
    std::string_view bytes;
    std::uint64_t records;
    std::uint32_t source;
    priority rank;
    bool large;
    bool loss;
  };

  [[nodiscard]] bool is_large(const entry& item) const {
    return item.body.size() > options_.large_size;
  }
  [[nodiscard]] priority rank_of(const record& item) const;
  std::uint32_t note_source(const record& item, std::span<std::uint32_t> known);
  void note_time(std::int64_t time_ns) {
    earliest_ns_ = std::min(earliest_ns_, time_ns);
    latest_ns_ = std::max(latest_ns_, time_ns);
  }
  std::uint64_t pass_alike(entries& rest, const entry_header& first, std::string_view origin);

  std::size_t admit_sources(const filter& matching);
  [[nodiscard]] bool only_sources_matter(const interest& wanted) const;
  void choose_from(const record_group& from, const interest& wanted);
  [[nodiscard]] entry_run notice_for(const record& unsearched, priority rank) const;
  [[nodiscard]] entry_run run_of(const record_batch_ptr& single, priority rank) const;
  [[nodiscard]] entry_run part_of(const record& item, const byte_range& range) const;
  void assign_owners(std::vector<entry_run>& runs) const;

  record_batch_ptr records_;
  const stream_options& options_;
  memory_meter& meter_;

  std::vector<source_class> sources_;
  std::vector<record_group> groups_;
  // The groups that hold a loss notice, or the fixed text with which some search's pattern starts.
  std::optional<std::vector<record_group>> prefiltered_;
  bool has_loss_ = false;
  bool has_large_ = false;
  std::int64_t earliest_ns_ = INT64_MAX;
  std::int64_t latest_ns_ = INT64_MIN;

  std::vector<entry_run> whole_;  // the whole batch, kept for the next subscriber that wants all
  std::vector<char> admitted_;    // for each of sources_, whether the current filter admits it
  std::vector<entry_run> chosen_;
};

}  // namespace logchute
