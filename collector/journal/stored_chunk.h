// Reads a journal chunk that is stored in columns. A record's *source* is who logged it, its
// *template* is its log statement, and its *origin* is that pair (chunk_builder.h). The constructor
// reads only these and their record counts. Columns are read on demand.
#pragma once

#include "collector/journal/chunk.h"
#include "collector/journal/template_reader.h"
#include "collector/journal/value_column.h"

namespace logchute {

// Every function may throw damaged_columns. All views are valid as long as the chunk.
class stored_chunk {
 public:
  struct origin {
    std::size_t source;
    std::size_t stored_template;
    std::size_t records;
  };
  struct template_rows {
    record_template shared;
    std::size_t count = 0;
    std::size_t first = 0;  // how many records the earlier templates have
  };
  struct row {
    std::uint32_t number;  // the record's index in the chunk
    std::uint32_t origin;
    std::uint32_t in_template;
  };

  stored_chunk(const chunk_header& header, frame_source frames);

  [[nodiscard]] const chunk_header& header() const { return header_; }
  [[nodiscard]] std::size_t records() const { return records_; }
  [[nodiscard]] std::span<const std::string_view> sources() const { return sources_; }
  [[nodiscard]] std::span<const template_rows> templates() const { return templates_; }
  [[nodiscard]] std::span<const origin> origins() const { return origins_; }
  // Returns a record with only the logger, process and thread set. `which` must have log records.
  record source_of(const origin& which);

  // Returns one column for each value of a template's records, such as each argument of a call.
  std::span<const value_column> columns_of(std::size_t stored_template);
  std::span<const std::uint64_t> times() { return rows().times->values(); }
  std::uint64_t seq_of(std::size_t row_number);

  // Calls visit(row, index), in order, for each record whose template passes has_rows(template).
  // `index` is the row's place if all rows were sorted by template.
  template <class Visit>
  void each_row(function_ref<bool(std::size_t)> has_rows, Visit visit) {
    const std::uint64_t* const numbers = rows().origins->values().data();
    std::vector<std::uint32_t> used(templates_.size());
    for (const std::uint32_t each : rows_of(has_rows)) {
      const auto number = static_cast<std::uint32_t>(numbers[each]);
      const std::size_t which = origins_[number].stored_template;
      const std::uint32_t in_template = used[which]++;
      require_sound(in_template < templates_[which].count);
      visit(row{each, number, in_template}, templates_[which].first + in_template);
    }
  }

 private:
  struct seq_jump {
    std::uint64_t row;
    std::uint64_t total;  // the sequence numbers skipped up to this row
  };
  struct row_columns {
    std::span<seq_jump> jumps;
    stored_numbers* origins;
    stored_numbers* times;
  };
  const row_columns& rows();
  std::span<const std::uint32_t> rows_of(function_ref<bool(std::size_t)> has_rows);

  chunk_header header_;
  column_reader in_;
  std::span<std::string_view> sources_;
  std::span<std::optional<record>> read_sources_;
  std::vector<template_rows> templates_;
  std::span<origin> origins_;
  std::size_t records_ = 0;
  // The rest of the chunk's directory (its list of columns) is read in order, as far as needed.
  std::optional<row_columns> rows_;
  std::vector<std::span<value_column>> columns_;
};

}  // namespace logchute
