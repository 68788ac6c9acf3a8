// Lets a record_reader read a journal. It finds the chunks that a request needs, and a chunk_search
// reads them. chunk.h explains the terms "chunk" and "range".
#pragma once

#include <deque>

#include "collector/journal/journal_index.h"
#include "collector/query/read_ahead.h"
#include "collector/query/record_reader.h"

namespace logchute {

class chunk_search;

class journal_source final : public batch_source {
 public:
  explicit journal_source(std::string folder, reading_threads threads = reading_threads::none)
      : folder_(std::move(folder)), threads_(threads) {}

  // Where the next call of next() starts reading. Not valid during the backward search.
  [[nodiscard]] const journal_position& position() const {
    return ahead_->empty() ? chunks_->position() : given_end_;
  }
  // The journal as it was when reading began, and whether all of that has been read. Neither is
  // valid if read_request::place is set, since no index is made then.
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
  struct journal_part {
    journal_position start;
    journal_position end;
  };
  struct file_part {
    std::shared_ptr<chunk_file> file;
    std::uint64_t from = 0;
    std::uint64_t to = 0;
    std::uint64_t step = 4 * KiB;  // how many bytes before `to` to search for chunks next
  };

  [[nodiscard]] journal_position place_of(const logchute::position& wanted) const;
  [[nodiscard]] journal_position place_after(const read_request& request) const;
  [[nodiscard]] journal_position place_in_time() const;

  void read_from(const journal_position& start);
  void restart_jobs();
  std::optional<journal_run> take_run(bool (journal_source::*add_job)());
  void add_search_job(reached_chunk which);
  void add_finished_job(journal_run run);

  // The add_*_chunk() functions return false if they have no job to add now.
  bool add_previous_chunk();
  bool add_next_chunk();
  void open_previous_range();
  void list_earlier_chunks();
  bool pass_range();
  [[nodiscard]] bool is_too_large(const reached_chunk& which) const;
  bool is_without_match(const chunk& which);

  std::string folder_;
  reading_threads threads_;
  const filter* matching_ = nullptr;
  std::shared_ptr<const chunk_search> search_;
  std::uint64_t largest_ = UINT64_MAX;
  bool wants_whole_chunks_ = false;
  std::optional<journal_index> index_;
  // An index into index_->ranges(). While searching, the ranges before it are unsearched.
  // While reading, it is the range that comes next.
  std::size_t range_ = 0;
  std::optional<read_ahead> ahead_;
  bool adds_no_more_ = false;  // true: add no job until the waiting jobs have been taken

  // The members for searching backwards. A chunk moves from unlisted_ (bytes whose headers are not
  // read yet) to listed_, and then to being_searched_.
  std::uint64_t bytes_to_search_ = 0;
  journal_position search_end_;  // no chunk that starts later is searched
  file_part unlisted_;
  std::vector<chunk> listed_;  // the newest is last
  std::deque<chunk> being_searched_;
  journal_position searched_start_;  // the start of the chunk that previous() returned last
  std::vector<std::uint32_t> searched_rows_;
  journal_position earliest_match_;
  // The parts of the journal in which the search has found no match. The oldest is first.
  std::deque<journal_part> without_match_;

  // For reading forwards.
  std::optional<journal_reader> chunks_;
  std::weak_ptr<const chunk_file> file_of_jobs_;
  journal_position given_end_;   // where the last step that next() returned ends
  bool follows_cursor_ = false;  // next() has not yet returned a step after resuming from a cursor
};

// Returns the newest record with the sequence number `seq`. Throws logchute::error if it is in a
// damaged chunk.
std::optional<found_record> find_in_journal(const std::string& folder, std::uint64_t seq);

constexpr std::string_view earlier_queue_note =
    "the cursor is from an earlier queue, whose last records may be missing";

// A note for the user if the journal does not reach as far back as the request asks, or else "".
std::string journal_shortfall(const journal_index& index, const subscription& request);

}  // namespace logchute
