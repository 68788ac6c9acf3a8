// A record's fields: names with typed values. They come from the log call, never from parsing its
// message, and they never change the record's text.
//
// A list of fields is stored as, for each field:
//
//   field_type (1 byte) | the name's size (1 byte) | the value's size (2 bytes) | name | value
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "shared/record/record.h"
#include "shared/util/function_ref.h"

namespace logchute {

// Every value is kept as text, so that a number has exactly the digits that were printed.
enum class field_type : std::uint8_t {
  string,    // any bytes
  integer,   // decimal, from -2^63 to 2^64 - 1
  floating,  // a number as JSON writes it, which may have no point; or "nan", "inf" or "-inf"
  boolean,   // "true" or "false"
};

struct field {
  std::string_view name;  // any bytes
  field_type type = field_type::string;
  std::string_view value;
};

// A field whose value is a part of the record's message: `size` bytes at offset `at`. This form
// costs the collector less than a list of fields, since only `at` and `size` differ between two
// records of one log statement.
struct printed_field {
  std::uint16_t at;
  std::uint16_t size;
  field_type type;
  std::uint8_t name_size;
};
static_assert(sizeof(printed_field) == 6);

// Builds the list of fields for one record. A name may be repeated.
class field_list {
 public:
  static constexpr std::size_t longest_name = 255;
  static constexpr std::size_t longest_value = 16 * KiB;
  static constexpr std::size_t largest = 40 * KiB;

  // The finished list takes at most `room` bytes, plus one field that counts the fields left out.
  explicit field_list(std::size_t room = largest) : room_(std::min(room, largest)) {}
  static constexpr std::size_t largest_count = 48;  // the most bytes that this extra field takes

  // A name or a value that is too long is cut, and a value then ends in a marker. If the list is
  // full, the field is only counted.
  void add(const field& added);
  // Adds each field of a finished list.
  void add_all(std::string_view list);
  // Ends the list. If fields were left out, a last field "logchute_fields_left_out" counts them.
  std::string_view finish();
  void clear(std::size_t room = largest);

 private:
  std::string bytes_;
  std::size_t room_;
  std::uint64_t left_out_ = 0;
};

// Whether `value` has the form that the type requires.
bool is_valid_value(field_type type, std::string_view value);

// The next two functions accept any bytes, and skip invalid fields. So a visited value always has
// the form that its type requires. A field's views point into the list or the record. A record's
// fields come in this order: those of the log call, those of logchute::context scopes, the values
// of spdlog's mapped diagnostic context, and those that the collector's `label` option adds.
void each_field(std::string_view list, function_ref<void(const field&)> visit);
void each_field(const record& item, function_ref<void(const field&)> visit);

// The format string of the record's log call. Empty if the message arrived formatted.
std::string_view template_of(const record& item);
constexpr std::size_t longest_template = 8 * KiB;  // a longer template is cut

// Whether the entry's body is larger than `size`, not counting its fields and its format string.
// The result can decide which file a record goes to, and those two parts must not affect that.
bool is_larger_without_fields(const entry& item, std::uint64_t size);

// Appends an "extra", which is an optional part of a log entry (log_format.h): a header with `tag`,
// and then `bytes`. Appends nothing if `bytes` is empty.
void append_extra(std::string& extras, extra_tag tag, std::string_view bytes);

}  // namespace logchute
