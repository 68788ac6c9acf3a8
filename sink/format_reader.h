// Parses a format in fmt's syntax. The application uses this parser to decide which calls it can
// leave for the collector to format. The collector uses the same parser to format them, so the two
// agree.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "logchute/detail/arguments.h"

namespace logchute::detail {

// A format is *portable* if every version of fmt prints it alike in any locale, and its widths and
// precisions are within these limits. A portable format must also print each argument at most once,
// so these limits bound the size of a formatted record.
constexpr std::uint64_t max_portable_width = 256;
constexpr std::uint64_t max_portable_precision = 64;

// {argument:[[fill]align][sign][#][0][width][.precision][L][type]}
struct format_field {
  std::size_t argument = 0;
  std::string_view spec;  // all that follows the colon
  std::string_view fill;
  char align = 0;
  char sign = 0;
  bool alternate = false;
  bool zero = false;
  std::uint64_t width = 0;
  std::optional<std::uint64_t> precision;
  bool dynamic = false;  // an argument gives the width or the precision
  bool localised = false;
  char type = 0;
  std::string_view id;  // the argument's name or number, or empty for the next argument
  std::optional<std::size_t> width_argument;
  std::optional<std::size_t> precision_argument;
};

// A call's argument types, unpacked from argument_types into an array.
class unpacked_types {
 public:
  explicit unpacked_types(argument_types types) {
    for (; type_at(types, count_) != argument_type::none; ++count_)
      each_[count_] = type_at(types, count_);
  }
  [[nodiscard]] std::span<const argument_type> view() const { return {each_.data(), count_}; }

 private:
  std::array<argument_type, max_arguments> each_{};
  std::size_t count_ = 0;
};

// The types and names of a call's arguments. Unlike typed_format, it has no limit on their number.
struct argument_list {
  std::span<const argument_type> types;
  std::string_view names;  // each argument's name and a zero byte; empty if none has a name

  [[nodiscard]] argument_type type_at(std::size_t index) const {
    return index < types.size() ? types[index] : argument_type::none;
  }
  // Empty if the argument has no name.
  [[nodiscard]] std::string_view name_at(std::size_t index) const;
};

struct format_visitor {
  std::function<void(std::string_view)> on_text;
  std::function<void(const format_field&)> on_field;
};

// Decides whether the collector may print the format, and passes each part of it to `visitor`. If
// `values` is null, widths and precisions that come from arguments count as 0.
format_verdict read_format(const typed_format& format, const std::uint64_t* values,
                           const format_visitor* visitor);

// Passes each part of the format to `visitor`, even if versions of fmt would print it differently.
// Returns false if the format cannot be parsed.
bool read_any_format(std::string_view format, const argument_list& arguments,
                     const format_visitor& visitor);

}  // namespace logchute::detail
