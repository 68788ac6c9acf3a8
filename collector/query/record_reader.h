// Reads stored records from the history (recent records in memory), the journal or the queue.
//
// A `batch_source` knows where the records are stored. The `record_reader` does what is the same
// for every source: it finds the last N matching records, and counts the records that are gone.
//
// A command that lets the user choose the source should call record_source::read() instead.
//
//   journal_source source(folder);
//   record_reader reader(source, matching, {.count = 10});
//   reader.read_all([&](const read_step& step) {
//     each_match(step, matching, [](const entry&, const record&, const journal_position&) {});
//   });
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "collector/journal/journal_reader.h"
#include "collector/protocol/subscription.h"

namespace logchute {

struct count_request;

// Where reading starts. The first of `place`, `after` and `count` that is set decides.
struct read_request {
  std::optional<journal_position> place;  // only for a journal
  cursor after;
  std::uint64_t count = 0;  // how many of the last matches to read, or subscription::all
  // With `count`, a journal's search starts just before this record, and not at the end.
  std::optional<position> before;

  cursor live_start;                        // records from here on do not count towards `count`
  std::uint64_t search_limit = UINT64_MAX;  // how many bytes of a journal to search for `count`
  std::uint64_t largest = UINT64_MAX;       // a journal may leave a larger record unread
  bool borrow = false;                      // lets read_all() skip a copy; see read_step::borrowed

  // If set, a journal may return one record in place of many that would be counted in the same
  // group. read_step::weights then says how many.
  const count_request* counting = nullptr;

  static read_request of(const subscription& request, cursor live_start = {});
  [[nodiscard]] bool wants_last() const {
    return !place && after.empty() && count != subscription::all;
  }
};

// A batch of records, and the gap before it. The batch may also hold records that do not match.
struct read_step {
  record_batch_ptr records;  // null while the reader is still searching for its start
  std::size_t offset = 0;    // the entries before this byte were not asked for
  std::uint64_t lost = 0;    // how many records are missing before the batch, matching or not
  std::string cause;         // why they are missing

  // Only a journal sets the next four members, which journal_run explains. A journal may leave out
  // records that cannot match. If the request has a `place`, it leaves out only whole batches.
  journal_position start;
  journal_position end;
  bool left_unread = false;
  std::vector<std::uint32_t> weights;

  // True if this is the oldest batch that the source has of its queue. The reader then uses the
  // request's cursor to count the records that are missing before the batch.
  bool first = false;

  // With read_request::borrow, a queue_source puts the entries here and leaves `records` empty.
  // They are valid only until the callback returns.
  std::string_view borrowed;

  // The entries that were asked for.
  [[nodiscard]] std::string_view bytes() const {
    return borrowed.empty() ? records->bytes.view().substr(offset) : borrowed;
  }
  // The text of the loss notice for a reader with a filter.
  [[nodiscard]] std::string notice() const { return "at most that many, as " + cause; }
};

using step_callback = std::function<void(read_step&)>;

// A place where records are stored. Only record_reader calls these functions. Each may throw
// logchute::error if the records cannot be read.
class batch_source {
 public:
  virtual ~batch_source() = default;

  // Moves to the start of the request. If the request wants the last N records, moves to the end
  // instead, and the reader then searches backwards. The source may pass over whatever cannot
  // match.
  virtual void seek(const filter& matching, const read_request& request) = 0;

  // Returns the previous batch, or null if that batch cannot match, or nullopt if none is left.
  virtual std::optional<record_batch_ptr> previous() = 0;
  // Reading will start at this byte of the batch that previous() has just returned, or earlier.
  virtual void start_at(const record_batch& records, std::size_t offset) = 0;
  virtual void end_search() {}

  // Returns nothing at the end. A journal that is being written may have more later.
  virtual std::optional<read_step> next() = 0;
  virtual void read_all(const step_callback& visit) {
    while (auto step = next()) visit(*step);
  }
  // Explains why the records with these numbers are older than everything that the source has.
  [[nodiscard]] virtual std::string why_missing(std::uint64_t first, std::uint64_t last) const = 0;
};

// For one thread at a time. The source and the filter must outlive the reader. Within a
// search_scope, its functions may throw search_abandoned.
class record_reader {
 public:
  record_reader(batch_source& source, const filter& matching, read_request request);

  // Does one batch's worth of work, so that a thread can serve several readers in turn. Returns
  // nothing at the end.
  std::optional<read_step> next();
  // Calls visit() for each remaining step. None of these steps has null records.
  void read_all(const step_callback& visit);

  // Whether the reader is still searching backwards for the last N records.
  [[nodiscard]] bool searching() const { return searching_; }
  // Whether the search has found all N. Always false for a request that wants all records.
  [[nodiscard]] bool found_enough() const { return request_.count == 0; }

 private:
  void search_back();
  void add_gap(read_step& step) const;

  batch_source& source_;
  const filter& matching_;
  read_request request_;  // its count goes down as matches are found
  bool searching_;
};

// How many records of a queue lie after the cursor and before number `seq`.
std::uint64_t count_gap(const cursor& reached, std::uint64_t queue, std::uint64_t seq);

// Like filter::admits(), but a record that is too costly to search counts as a match. A subscriber
// gets a loss notice instead of such a record.
bool may_match(const filter& matching, const record& item);

// Calls visit(entry, record, journal_position) for each loss notice and each record that may match.
// The position is right only for a request with a `place`.
// Subscribers use classified_batch instead, which is faster when many filters share a batch.
template <class Visit>
void each_match(const read_step& step, const filter& matching, Visit visit) {
  const std::string_view bytes = step.bytes();
  const bool worth_searching = !matching.search() || matching.search()->may_be_within(bytes);
  journal_position place = step.start;
  for (const entry each : entries(bytes)) {
    const record item = decode(each);
    if (item.lost != 0 || (worth_searching && may_match(matching, item))) visit(each, item, place);
    place.ordinal += ordinals_of(item);
  }
}

struct found_record {
  record_batch_ptr owner;
  entry item;
};
// Finds the record with this sequence number in a batch. The batch may be null.
std::optional<found_record> find_record(const record_batch_ptr& records, std::uint64_t seq);

}  // namespace logchute
