// Rebuilds entries from the columns of a journal chunk. A log call is rebuilt unformatted, so that
// `expander` then gives it the same text and fields as when it is read from the queue.
#pragma once

#include "collector/deferred/expander.h"
#include "collector/journal/stored_chunk.h"

namespace logchute {

class entry_rebuilder {
 public:
  // With call_form::formatted, all entries go to into.bytes. Otherwise calls go to
  // into.unformatted.
  entry_rebuilder(stored_chunk& from, call_form form, record_batch& into);

  // Appends one record. Throws damaged_columns.
  void add(const stored_chunk::row& row);

 private:
  // The data that the calls of one thread and logger share, as written for their previous call.
  struct written_context {
    std::size_t at = 0;  // its offset among the rebuilt calls, or 0 if none has been written
    std::uint64_t second_start_ns = 0;
    std::string_view mdc;
  };
  struct formatter {
    [[nodiscard]] std::size_t memory() const { return expand.memory() + calls.capacity(); }

    expander expand;
    byte_buffer calls;
    std::uint64_t uses = 0;  // identifies each use, so `expand` reuses nothing cached for another
  };
  struct record_parts;

  void add_log(const record_parts& parts);
  void add_call(const record_parts& parts);
  char* room_in(byte_buffer& out, std::size_t body_size) const;
  entry finish(byte_buffer& out, char* start, char* end, entry_header header);

  stored_chunk& from_;
  record_batch& into_;
  std::optional<pooled<formatter>> formatter_;
  std::size_t left_;  // how many more bytes of entries the chunk's header allows
  std::vector<written_context> contexts_;  // one for each pair of thread and logger
  std::vector<std::size_t> sites_at_;      // each log statement's definition offset, or 0
  std::vector<std::string_view> texts_;    // the current record's values that are strings
};

}  // namespace logchute
