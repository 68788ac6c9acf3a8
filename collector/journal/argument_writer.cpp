#include "collector/journal/argument_writer.h"

#include "collector/journal/shared_writer.h"
#include "sink/call_fields.h"

namespace logchute {

std::optional<argument_rules> rules_for(const detail::defined_call& call) {
  using enum detail::argument_type;
  argument_rules rules;
  for (detail::argument_types types = call.site.types; types != 0; types >>= 4) {
    const detail::argument_type type = detail::type_at(types, 0);
    if (type == none || type > text) return {};
    rules.push_back({type, float_digits(type == float32)});
  }
  if (call.site.preformatted != 0) return argument_rules{{string, float_digits()}};

  const detail::typed_format format{call.format, call.site.types, call.names};
  if (read_format(format, nullptr, nullptr) != detail::format_verdict::portable) return {};
  const detail::call_shape shape = shape_of(format);
  for (std::size_t i = 0; i < rules.size(); ++i) {
    if (!shape.shows(i)) return {};
  }
  // A portable format prints each argument once at most, and cuts no string.
  for (const detail::format_field& field : shape.printed) {
    argument_rule& rule = rules[field.argument];
    if (rule.type == float32 || rule.type == float64) rule.digits = {rule.type == float32, field};
  }
  for (const detail::call_field& field : shape.fields) {
    if (!field.printed) rules[field.argument].is_only_in_field = true;
  }
  return rules;
}

std::uint32_t largest_call_with(const argument_rules& rules) {
  // A list of numbers may print as five times its size.
  const bool grows =
      std::ranges::count(rules, detail::argument_type::text, &argument_rule::type) != 0;
  const bool may_hide = grows && std::ranges::any_of(rules, &argument_rule::is_only_in_field);
  return static_cast<std::uint32_t>(field_list::longest_value / (may_hide ? 5 : 1));
}

void argument_columns::write(column_writer& out, dictionary_hints& hints) {
  using enum detail::argument_type;
  for (column& each : columns_) {
    if (each.type >= string) {
      each.texts.write(out, hints);
    } else if (each.type == float32 || each.type == float64) {
      each.digits.write(each.numbers, out);
    } else {
      write_shared_numbers(each.numbers, out);
    }
  }
}

}  // namespace logchute
