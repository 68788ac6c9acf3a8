// Names one value of a record, for `--where` and `count --by`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "shared/record/fields.h"

namespace logchute {

// `thread`, `pid`, `file` and `line` name built-in values of a record. Any other key names a field,
// spelled as in the JSON output. "fields.NAME" always names a field. So do `file` and `line` in a
// record that has no source line.
class record_key {
 public:
  static constexpr std::string_view field_prefix = "fields.";

  explicit record_key(std::string_view text);

  // Calls visit() with the value, once, if the record has this key.
  void find(const record& item, function_ref<void(const field&)> visit) const;

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool is_file() const { return kind_ == kind::file; }
  // Whether the key means a field in this record, and not a value of its header or source line.
  [[nodiscard]] bool means_field_in(const record& item) const;
  // Whether the key may refer to a field of this name. The key "id_2" may mean a second "id".
  [[nodiscard]] bool may_be(std::string_view name) const {
    return may_be_repeat_ ? name.starts_with(start_of_name()) : name == field_name_;
  }
  // The prefix of every field name for which may_be() is true.
  [[nodiscard]] std::string_view start_of_name() const;

 private:
  enum class kind : std::uint8_t { field, thread, pid, file, line };

  void find_field(const record& item, function_ref<void(const field&)> visit) const;

  std::string text_;
  std::string field_name_;
  kind kind_ = kind::field;
  bool may_be_repeat_;  // the key looks like NAME_2, the JSON name of a repeated field
};

}  // namespace logchute
