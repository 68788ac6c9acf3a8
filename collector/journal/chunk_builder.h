// Gathers records into the columns of one chunk (a block of the journal), and compresses them.
//
// A record's *source* says who logged it: the process, the thread, the logger and its pattern. Its
// *origin* is its source together with its template (record_template.h). A chunk lists its sources,
// templates and origins in its directory. A column then gives the origin of each record, another
// gives its time, and each template has columns for the values of its own records.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <functional>
#include <memory>

#include "collector/deferred/expander.h"
#include "collector/journal/argument_writer.h"
#include "collector/journal/chunk.h"
#include "collector/journal/template_writer.h"
#include "collector/records/record_batch.h"

namespace logchute {

// A view of consecutive records of one queue, as a record_batch has them.
struct record_span {
  std::uint64_t queue = 0;
  std::uint64_t first_seq = 0;
  std::uint64_t next_seq = 0;
  std::string_view plain;             // formatted entries
  std::string_view calls;             // log calls that are not formatted yet
  const char* definitions = nullptr;  // the calls' context and site data lie at or after this

  // The batch's records from number `seq` on.
  static record_span of(const record_batch& records, std::uint64_t seq);

  [[nodiscard]] bool empty() const { return entries(plain).empty() && entries(calls).empty(); }
};

// Only one thread at a time may use a chunk_builder. Long work calls on_progress() now and then, if
// it is given.
class chunk_builder {
 public:
  // A record that is larger than this gets a chunk to itself, which has no columns.
  static constexpr std::size_t largest_in_columns = MiB;

  // Moves records from the front of `rest` into this chunk, until size() reaches `limit` or a large
  // record needs a new chunk. The records must directly follow the chunk's earlier records. A large
  // record is not copied, so its bytes must stay valid until encode(). Unless `limit` is SIZE_MAX,
  // take() stops earlier if many records are long.
  void take(record_span& rest, std::size_t limit, const std::function<void()>& on_progress = {});

  [[nodiscard]] bool empty() const { return ordinals_ == 0; }
  // About how many bytes the chunk's records would take as formatted entries.
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool holds_large_record() const { return !large_.empty(); }
  [[nodiscard]] std::uint64_t ordinals() const { return ordinals_; }
  // Whether `more` comes directly after the chunk's records.
  [[nodiscard]] bool is_followed_by(const record_span& more) const {
    return more.queue == header_.queue && more.first_seq == header_.next_seq;
  }

  // Appends the chunk's zstd frames to `out`, and empties the builder. The caller must add the
  // chunk's position and range to the returned header.
  chunk_header encode(byte_buffer& out, const std::function<void()>& on_progress = {});

 private:
  // Numbers distinct strings from 0, in the order of their first use.
  class string_table {
   public:
    std::uint32_t number_of(std::string_view text);
    void write(column_writer& out) const;

   private:
    std::deque<std::string> texts_;
    absl::flat_hash_map<std::string_view, std::uint32_t> numbers_;
  };
  struct template_columns {
    argument_columns arguments;
    std::vector<text_column> values;
  };
  struct origin {
    std::uint32_t source;
    std::uint32_t stored_template;
    std::uint32_t records;
  };
  // What is the same for all calls with one context (thread, logger, second) and one log statement.
  struct known_call {
    std::uint64_t second_start_ns = 0;
    template_columns* columns = nullptr;  // null if each call has its own fields or MDC values
    std::uint32_t largest = 0;            // a call with a larger body must be stored as its text
    std::uint32_t origin = 0;
    std::uint32_t size = 0;  // what the definitions add to size()
    std::uint32_t level_bit = 0;
    argument_layout layout;
    std::uint8_t flags = 0;
    std::uint32_t source = 0;
    const argument_rules* rules = nullptr;
    std::string_view site;
    std::string_view mdc;
  };
  // A cache entry that finds a known_call by its definitions' offsets in the current record_span.
  struct located_call {
    std::uint64_t definitions_at = 0;
    std::uint64_t span_and_flags = 0;  // spans_ << 8 | the entry's flags, when this was cached
    const known_call* known = nullptr;
  };

  // Each adds records to the chunk. They return false if the next record must start another chunk.
  bool take_calls(record_span& rest, std::uint64_t before_seq, std::size_t limit);
  bool take_as_text(const entry& call, const char* definitions);
  bool take_plain(std::string_view& rest);

  bool add_call(const entry& call, const char* definitions);
  const known_call& find_call(const entry& call, const char* definitions);
  known_call learn_call(std::string_view context, std::string_view site, std::uint8_t flags);
  const argument_rules* find_rules(std::string_view site, const detail::defined_call& call);
  bool add_call_with_values(const known_call& known, std::uint64_t time_ns,
                            std::string_view arguments, std::string_view after_arguments);
  void add_plain(const entry& item);
  void add_split_record(std::uint32_t source, const argument_rules& rules, std::uint64_t time_ns,
                        const char* arguments);
  std::uint32_t find_origin(std::uint32_t source, const argument_rules& rules);
  void add_arguments(template_columns& to, const char* arguments);
  void add_row(std::uint32_t origin_number, std::uint64_t time_ns);
  void note_seq(std::uint64_t seq);
  void note_plain(const entry& item, const record& decoded);

  std::size_t write_columns(byte_buffer& out, const std::function<void()>& on_progress);
  void clear();

  chunk_header header_;
  std::size_t size_ = 0;
  std::size_t long_size_ = 0;  // the bytes of long messages and long lists of arguments
  std::uint64_t ordinals_ = 0;
  std::uint64_t expected_seq_ = 0;
  std::string_view large_;

  string_table sources_;
  string_table templates_;
  std::deque<template_columns> columns_;       // for each template
  std::vector<argument_columns*> with_added_;  // columns that still need copy_added()
  std::vector<origin> origins_;
  absl::flat_hash_map<std::uint64_t, std::uint32_t> origin_numbers_;  // by source and template
  number_list row_origins_;
  number_list row_times_;
  number_list seq_jumps_;  // pairs: a row, and how many sequence numbers are skipped before it

  absl::node_hash_map<std::string, known_call> known_calls_;  // see definitions_ for the key

  // Caches, which are kept from one chunk to the next.
  std::uint64_t spans_ = 0;
  std::vector<located_call> located_calls_{1024};
  std::unique_ptr<dictionary_hints> hints_ = std::make_unique<dictionary_hints>();
  absl::node_hash_map<std::string, std::optional<argument_rules>> rules_;  // by site definition
  std::size_t rules_size_ = 0;

  template_splitter splitter_;
  std::string definitions_;  // a buffer for a key of known_calls_: flags, context and site
  std::string source_;
  expander expand_;
  byte_buffer formatted_;
  column_writer writer_;
};

}  // namespace logchute
