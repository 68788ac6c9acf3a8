// The arguments of the calls that have one template, with a column for each.
#pragma once

#include <optional>

#include "collector/journal/float_writer.h"
#include "collector/journal/record_template.h"
#include "collector/journal/text_writer.h"
#include "sink/call_format.h"

namespace logchute {

// The size of the arguments at the start of `bytes`. It is more than bytes.size() if they are not
// all there.
LOGCHUTE_ALWAYS_INLINE std::uint64_t size_of_arguments(std::string_view bytes,
                                                       detail::argument_types types) {
  std::uint64_t size = 0;
  for (; types != 0; types >>= 4) {
    if (detail::type_at(types, 0) < detail::argument_type::string) {
      size += 8;
    } else {
      size += 4;
      if (size <= bytes.size()) size += load<std::uint32_t>(bytes.data() + size - 4);
    }
  }
  return size;
}

// What the journal keeps of one argument: no more than the message or a field shows.
struct argument_rule {
  detail::argument_type type;
  float_digits digits;
  bool is_only_in_field = false;  // it is named, and not printed
};
using argument_rules = std::vector<argument_rule>;

// Nothing if the calls must be stored as their text, as when an argument is never shown.
std::optional<argument_rules> rules_for(const detail::defined_call& call);

// A call with a larger body must be stored as its text, since its fields may be cut or left out.
std::uint32_t largest_call_with(const argument_rules& rules);

class argument_columns {
 public:
  explicit argument_columns(const argument_rules& rules) : columns_(rules.begin(), rules.end()) {}

  // The arguments must all be there.
  LOGCHUTE_ALWAYS_INLINE void add(const char* arguments, dictionary_hints& hints) {
    using enum detail::argument_type;
    for (column& each : columns_) {
      if (each.type >= string) {
        const auto size = load<std::uint32_t>(arguments);
        each.texts.add({arguments + 4, size}, hints);
        arguments += 4 + size;
        continue;
      }
      auto bits = load<std::uint64_t>(std::exchange(arguments, arguments + 8));
      if (each.type == float64 || each.type == float32) bits = each.digits.keep(bits);
      each.numbers.push_back(bits);
    }
  }

  [[nodiscard]] std::size_t size() const { return columns_.size(); }
  // Call it only once.
  void write(column_writer& out, dictionary_hints& hints);

 private:
  struct column : argument_rule {
    explicit column(const argument_rule& rule) : argument_rule(rule) {}
    number_list numbers;
    text_column texts;
  };
  std::vector<column> columns_;
};

}  // namespace logchute
