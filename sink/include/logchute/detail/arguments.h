// A log call's arguments, as they are stored for the collector (the process that formats and writes
// the records). This is a stored format.
//
// A number, a character, a boolean or a pointer is 8 bytes. A string, or an argument_type::text, is
// its size in 4 bytes, and then its bytes. The collector never dereferences a stored pointer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace logchute::detail {

enum class argument_type : std::uint8_t {
  none,
  signed_integer,
  unsigned_integer,
  float32,  // stored in the low half of its 8 bytes
  float64,
  boolean,
  character,
  pointer,
  string,
  // An argument of any other type. The collector prints it as stored, and ignores the format spec
  // in its `{}`. The first byte is an argument_type. If that byte is `none`, the rest is the text
  // that the application's fmt has made. Otherwise the rest is a list of elements of that type:
  //
  //   three sizes of one byte | a prefix | a separator | a suffix | the elements, as arguments
  text,
};

// The types of all arguments: four bits for each, starting at the lowest bits, and then zeros.
using argument_types = std::uint64_t;
constexpr std::size_t max_arguments = 16;

constexpr argument_type type_at(argument_types types, std::size_t index) {
  return static_cast<argument_type>(index < max_arguments ? types >> 4 * index & 15 : 0);
}

enum class format_verdict : std::uint8_t {
  portable,  // every fmt version prints the format alike, in any locale, and no `{}` is very wide
  other,     // the application's own fmt must print the format, or reject it
  // Like `other`, but an argument gives a width or a precision, which may be too wide next time.
  other_at_this_size,
  too_wide,  // a width, or a float's precision, is over a million; the call is never formatted
};

// A format and all that is needed to read it.
struct typed_format {
  std::string_view format;
  argument_types types = 0;
  std::string_view names;  // each argument's name and a zero byte; empty if none has a name
};

// Decides whether the collector may format the call. `values` has the bit pattern of each numeric
// argument. Most verdicts come from a cache, which is keyed by a hash of the format and never by
// its address.
format_verdict judge_format(const typed_format& format, const std::uint64_t* values);

// Sets specs[i] to the text after the colon in argument i's replacement field. judge_format() must
// have accepted the format. For an argument that is neither printed nor named, the view's data
// stays null.
void find_specs(const typed_format& format, std::string_view* specs);

// Why a call was formatted in the application.
enum class format_reason : std::uint8_t {
  none,              // the collector formats the call, or it had no arguments
  member_call,       // spdlog had formatted the call before it reached the sink
  other_sink,        // another sink wanted the text too
  custom_formatter,  // the sink has a formatter that only the application can run
  format,            // the collector might print the format or a value differently
  size,              // the record does not fit in one block of the queue
};
constexpr std::size_t format_reasons = 6;

}  // namespace logchute::detail
