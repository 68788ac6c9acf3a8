// Stores the arguments of one log statement's calls in the journal, in a column for each argument.
#pragma once

#include <optional>

#include "collector/journal/float_writer.h"
#include "collector/journal/record_template.h"
#include "collector/journal/text_writer.h"
#include "sink/call_format.h"

namespace logchute {

// Finds where a call's arguments end. It takes one step for each string, and none for a number.
class argument_layout {
 public:
  argument_layout() = default;
  explicit argument_layout(detail::argument_types types);

  // The size of the arguments at the start of `bytes`. It is more than bytes.size() if they are not
  // all there.
  [[nodiscard]] LOGCHUTE_ALWAYS_INLINE std::uint64_t size_in(std::string_view bytes) const {
    std::uint64_t size = gaps_[0];
    for (std::size_t i = 1; i <= strings_ && size <= bytes.size(); ++i) {
      size += gaps_[i] + std::uint64_t{load<std::uint32_t>(bytes.data() + size - 4)};
    }
    return size;
  }

 private:
  std::uint8_t strings_ = 0;
  // The bytes before the first string's text, between the texts, and after the last text.
  std::array<std::uint8_t, 2 * sizeof(detail::argument_types) + 1> gaps_{};
};

// How an argument is stored. The journal keeps no more detail than the message or a field shows.
struct argument_rule {
  detail::argument_type type;
  float_digits digits;
  bool is_only_in_field = false;  // the argument is a named field, and is not in the message
};
using argument_rules = std::vector<argument_rule>;

// Returns nothing if these calls must be stored as formatted text. One reason is an argument that
// neither the message nor a field shows.
std::optional<argument_rules> rules_for(const detail::defined_call& call);

// The largest body of a call that is stored unformatted. A larger call is stored as text, since
// formatting may cut its fields or leave some out.
std::uint32_t largest_call_with(const argument_rules& rules);

class argument_columns {
 public:
  explicit argument_columns(const argument_rules& rules) : columns_(rules.begin(), rules.end()) {}

  // Notes the address of one call's arguments. They must be complete, and valid until copy_added().
  LOGCHUTE_ALWAYS_INLINE void add(const char* arguments) { added_.push_back(arguments); }
  [[nodiscard]] bool has_added() const { return !added_.empty(); }
  // Fills one column after another. That is faster than one call after another, because the
  // processor does not have to predict the type of each argument.
  void copy_added(dictionary_hints& hints);

  // Call this only once.
  void write(column_writer& out, dictionary_hints& hints);

 private:
  struct column : argument_rule {
    explicit column(const argument_rule& rule) : argument_rule(rule) {}
    number_list numbers;
    text_column texts;
  };
  std::vector<column> columns_;
  std::vector<const char*> added_;
};

}  // namespace logchute
