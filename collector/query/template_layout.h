// Says which journal columns hold the message and the fields of one template's records. A template
// is the part that many records share, such as the format string of a log statement.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "collector/journal/template_reader.h"
#include "collector/query/printed_value.h"

namespace logchute {

struct template_layout {
  struct named_field {
    detail::call_field name_and_type;
    printed_value value;
  };
  // A column whose strings hold the names of several fields, and perhaps their values too.
  struct packed_fields {
    std::size_t column;
    bool values_are_in_text;  // the values are parts of the record's text
    bool are_strings;         // all values are strings, as in spdlog's MDC
  };

  // Throws damaged_columns.
  explicit template_layout(const record_template& stored);

  // False for other records, such as a notice of lost records. Those have only a text.
  bool is_log = true;
  level record_level{};
  std::string extras;  // the source line and the format, which all its records share
  bool has_format = false;

  // The text is texts[0], values[0], texts[1], and so on.
  std::vector<std::string> texts;
  std::vector<printed_value> values;
  // Set if the text is a whole log line. This column then gives the message's place in the line.
  std::optional<std::size_t> line_column;

  std::vector<named_field> fields;
  std::vector<packed_fields> packed;

 private:
  void add_call(const record_template& stored);
  void add_parts(const record_template& stored);
};

// Keeps the layouts of templates, since most chunks have the same templates as the chunk before.
class layout_cache {
 public:
  const template_layout& of(const record_template& stored);
  [[nodiscard]] std::size_t memory() const { return memory_; }

 private:
  absl::flat_hash_map<std::string, std::unique_ptr<template_layout>> layouts_;
  std::size_t memory_ = 0;
};

}  // namespace logchute
