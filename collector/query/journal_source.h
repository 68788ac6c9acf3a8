// Lets a record_reader read a journal. It uses the chunks' summaries and directories to pass over
// the chunks that cannot match, without unpacking them. chunk.h explains the terms "chunk" and
// "range".
#pragma once

#include "collector/journal/journal_index.h"
#include "collector/query/record_reader.h"

namespace logchute {

class journal_source final : public batch_source {
 public:
  explicit journal_source(std::string folder) : folder_(std::move(folder)) {}

  // Where the next step starts. Not valid while the reader is searching.
  [[nodiscard]] const journal_position& position() const { return chunks_->position(); }
  // The journal as it was when reading began, and whether all of that has been read. Not valid for
  // a request with a `place`, which needs no index.
  [[nodiscard]] const journal_index& index() const { return *index_; }
  [[nodiscard]] bool past_index() const { return chunks_ && position() >= index_->end(); }

  void seek(const filter& matching, const read_request& request) override;
  std::optional<record_batch_ptr> previous() override;
  void start_at(const record_batch& records, std::size_t offset) override;
  void end_search() override;
  std::optional<read_step> next() override;
  [[nodiscard]] std::string why_missing(std::uint64_t, std::uint64_t) const override {
    return "they are no longer in the journal";
  }

 private:
  [[nodiscard]] bool may_hold_match(const chunk_summary& summary) const;
  [[nodiscard]] bool may_hold_match(const chunk_file& file, const chunk& which) const;
  [[nodiscard]] journal_position place_of(const logchute::position& wanted) const;
  [[nodiscard]] journal_position place_after(const read_request& request) const;
  [[nodiscard]] journal_position place_in_time() const;
  record_batch_ptr unpack(const chunk& which);
  std::optional<read_step> pass_range();

  std::string folder_;
  const filter* matching_ = nullptr;
  std::uint64_t largest_ = UINT64_MAX;
  std::optional<journal_index> index_;
  // An index into index_->ranges(). While searching, the ranges before it are unsearched.
  // While reading, it is the range that comes next.
  std::size_t range_ = 0;

  // For searching backwards.
  std::uint64_t bytes_to_search_ = 0;
  std::shared_ptr<chunk_file> searched_file_;
  std::uint64_t searched_offset_ = 0;
  journal_position search_end_;      // no chunk that starts later is searched
  journal_position searched_start_;  // of the chunk that previous() returned last
  journal_position earliest_match_;

  // For reading forwards.
  std::optional<journal_reader> chunks_;
  bool follows_cursor_ = false;  // the next step is the first one after a cursor
};

// The newest record with this number. Throws logchute::error if it is in a damaged chunk.
std::optional<found_record> find_in_journal(const std::string& folder, std::uint64_t seq);

constexpr std::string_view earlier_queue_note =
    "the cursor is from an earlier queue, whose last records may be missing";

// A note for the user if the journal does not reach as far back as the request asks, or else "".
std::string journal_shortfall(const journal_index& index, const subscription& request);

}  // namespace logchute
