// Finds the records that may pass a filter, among those of one log statement (a template) in one
// chunk of the journal. Each record is a row.
#pragma once

#include "collector/journal/stored_chunk.h"
#include "collector/query/template_layout.h"
#include "collector/records/required_texts.h"

namespace logchute {

// Each result has all rows that pass, and perhaps a few more. Calls may throw damaged_columns.
class template_search {
 public:
  template_search(stored_chunk& chunk, std::size_t index, const template_layout& layout)
      : chunk_(chunk), index_(index), layout_(layout) {}

  // For `--grep`.
  row_set with_texts(const required_texts& required, bool covers_fields);
  // For a condition on a field. If it has a regular expression, `required` lists the texts that a
  // match must contain.
  row_set with_field(const condition& wanted, const required_texts& required);

 private:
  const value_column& column(std::size_t index) { return chunk_.columns_of(index_)[index]; }
  row_set find(const printed_value& value, std::string_view text);
  row_set find_in_text(std::string_view text);
  row_set find_in_text_or_fields(std::string_view text);
  row_set with_packed_field(const template_layout::packed_fields& packed, const condition& wanted,
                            const required_texts& required);

  stored_chunk& chunk_;
  std::size_t index_;
  const template_layout& layout_;
};

}  // namespace logchute
