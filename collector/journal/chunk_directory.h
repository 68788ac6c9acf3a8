// What a chunk of version 2 says about its records before any column is read: who logged them, from
// which templates, and how many. chunk_builder.h explains the terms.
#pragma once

#include "collector/journal/column_reader.h"
#include "collector/journal/template_reader.h"

namespace logchute {

// The views are valid as long as the column_reader.
struct chunk_directory {
  struct origin {
    std::size_t source;
    std::size_t stored_template;
    std::size_t records;
  };

  // `chunk_size` is the header's plain_size. Throws damaged_columns.
  chunk_directory(column_reader& in, std::size_t chunk_size);

  // A record with the level, the logger, the process and the thread of that origin's records.
  // Nothing if they are not log records.
  [[nodiscard]] std::optional<record> example_of(const origin& which) const;

  text_list sources;
  std::vector<record_template> templates;
  std::vector<origin> origins;
  std::size_t records = 0;
};

}  // namespace logchute
