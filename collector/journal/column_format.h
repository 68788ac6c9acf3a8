// How the columns of a chunk (a group of records in the journal) are stored. The first zstd frame
// is the chunk's *directory*. It describes every column, and holds the small columns. Each large
// column has its own frame, so a search can decompress only the columns that it needs.
//
//   directory   the size of its numbers, as a varint | its numbers | its texts
//
// This file has what the writers (*_writer.h) and the readers (*_reader.h) of columns both need.
#pragma once

#include <cstdint>
#include <exception>
#include <string_view>
#include <vector>

#include "shared/util/bytes.h"
#include "shared/util/varint.h"

namespace logchute {

// A column with fewer bytes is stored in the directory, and gets no frame of its own.
constexpr std::size_t least_planes_for_frame = 256;
constexpr std::size_t least_text_for_frame = 4 * KiB;

// Signed values are in two's complement, and all arithmetic wraps around.
using number_list = std::vector<std::uint64_t>;

using text_list = std::vector<std::string_view>;

// A column with fewer numbers is stored as a simple list. A longer column starts with its range and
// its number_form.
constexpr std::size_t least_described = 16;

enum class number_form : std::uint8_t { values, differences, dictionary };

enum class value_sharing : std::uint8_t {
  none,
  offered,  // later columns may refer to this column's values (shared_writer.h)
  used,     // it refers to earlier columns' values, and offers its own new values
};

// A column with fewer values than this shares no values, and stores no value_sharing.
constexpr std::size_t least_to_share = 4;

// Replaces "12" in "took 12 ms" to give a pattern (text_writer.h). A pattern has no other digit.
constexpr char word_mark = '0';

// How the words that word_mark replaces are written, if all such words in a column are numbers.
struct number_style {
  enum digit_set : std::uint8_t { none, decimal, lower_hex, upper_hex };
  static constexpr std::size_t most_digits = 20;

  digit_set digits = none;
  std::size_t width = 0;  // a shorter number is padded with zeros
};

// Thrown by all code that reads columns. The whole chunk then counts as damaged.
struct damaged_columns : std::exception {};

inline void require_sound(bool condition) {
  if (!condition) throw damaged_columns();
}

inline std::uint64_t to_zigzag(std::uint64_t value) { return value << 1 ^ (0 - (value >> 63)); }
inline std::uint64_t from_zigzag(std::uint64_t value) { return value >> 1 ^ (0 - (value & 1)); }

// Removes `size` bytes from the front of `from`, or throws damaged_columns.
inline std::string_view take_bytes(std::string_view& from, std::uint64_t size) {
  require_sound(size <= from.size());
  const std::string_view taken(from.data(), static_cast<std::size_t>(size));
  from.remove_prefix(taken.size());
  return taken;
}

inline std::uint64_t take_number(std::string_view& from) {
  const auto value = take_varint(from);
  if (!value) throw damaged_columns();
  return *value;
}

}  // namespace logchute
