// Applies `collect --label` and `--drop-field` while a batch is copied out of the queue, so that
// every output sees the same fields.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "collector/deferred/expander.h"

namespace logchute {

struct field_rules {
  std::vector<std::pair<std::string, std::string>> labels;  // names and their values
  std::vector<std::string> dropped;                         // globs of names

  [[nodiscard]] bool empty() const { return labels.empty() && dropped.empty(); }
};

// Only one thread at a time may use a field_editor. The rules must outlive it.
class field_editor {
 public:
  explicit field_editor(const field_rules& rules);

  // Appends formatted entries, with the rules applied. Loss notices are copied unchanged.
  void append_edited(std::string_view plain_entries, byte_buffer& out);

  // Appends a log call without formatting it, with the rules applied. Returns false, having done
  // nothing, if it cannot: for example, if the call has MDC values or a named argument must be
  // dropped. The caller must then format the call, and edit the result.
  bool try_append_call(const entry& call, const call_surroundings& block, expander& expand,
                       byte_buffer& out, copied_definitions& known);

 private:
  [[nodiscard]] bool drops(std::string_view name) const;
  // Returns the fields of a record or of a list that are not dropped, followed by the labels.
  template <class Fields>
  std::string_view edited_list(const Fields& fields, std::size_t room);
  void edit_extras(const record& item);

  const field_rules& rules_;
  std::string labels_;  // the labels, as a finished field_list
  field_list list_;
  std::string extras_;
};

}  // namespace logchute
