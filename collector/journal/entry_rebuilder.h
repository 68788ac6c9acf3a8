// Rebuilds entries from the columns of a chunk. Calls are rebuilt as calls, so the expander gives
// them the same text and fields as it does from the queue.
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
  // Where a definition was last written among the rebuilt calls.
  class written_definition {
   public:
    [[nodiscard]] bool reaches(std::size_t entry_at) const;
    // The offset from an entry to this definition, in the form that call_head stores.
    [[nodiscard]] std::int16_t offset_from(std::size_t entry_at) const;
    // Starts a definition of `size` bytes after `end`, in the buffer that starts at `base`. Returns
    // where its bytes go.
    char* start(const char* base, char* end, std::size_t size);

   private:
    std::size_t at_ = 0;
  };
  // The context definition that was written for the previous call of one thread and logger.
  struct written_context {
    written_definition definition;
    std::uint64_t second_start_ns = 0;
    std::string_view mdc;
  };
  struct formatter {
    [[nodiscard]] std::size_t memory() const { return expand.memory() + calls.capacity(); }

    expander expand;
    byte_buffer calls;
    std::uint64_t uses = 0;  // a new block identity for each use, for the expander's cache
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
  std::vector<written_context> contexts_;  // for each source
  std::vector<written_definition> sites_;  // for each template
  std::vector<std::string_view> texts_;    // the current record's values that are strings
};

}  // namespace logchute
