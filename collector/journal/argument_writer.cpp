#include "collector/journal/argument_writer.h"

#include "collector/journal/shared_writer.h"
#include "sink/call_fields.h"

namespace logchute {

argument_layout::argument_layout(detail::argument_types types) {
  for (; types != 0; types >>= 4) {
    const bool is_string = detail::type_at(types, 0) >= detail::argument_type::string;
    gaps_[strings_] = static_cast<std::uint8_t>(gaps_[strings_] + (is_string ? 4 : 8));
    if (is_string) ++strings_;
  }
}

std::optional<argument_rules> rules_for(const detail::defined_call& call) {
  using enum detail::argument_type;
  if (!call.site.has_valid_types()) return {};
  argument_rules rules;
  for (detail::argument_types types = call.site.stored_types(); types != 0; types >>= 4) {
    const detail::argument_type type = detail::type_at(types, 0);
    rules.push_back({type, float_digits(type == float32)});
  }
  if (call.site.preformatted != 0) return rules;

  const detail::typed_format format{call.format, call.site.types, call.names};
  if (read_format(format, nullptr, nullptr) != detail::format_verdict::portable) return {};
  const detail::call_shape shape = shape_of(format);
  for (std::size_t i = 0; i < rules.size(); ++i) {
    if (!shape.shows(i)) return {};
  }
  // The format was checked above: it prints each argument at most once, and cuts no string.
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
  // A `text` argument may be a list of numbers, which can be five times as large when printed.
  const bool grows =
      std::ranges::count(rules, detail::argument_type::text, &argument_rule::type) != 0;
  const bool may_hide = grows && std::ranges::any_of(rules, &argument_rule::is_only_in_field);
  return static_cast<std::uint32_t>(field_list::longest_value / (may_hide ? 5 : 1));
}

void argument_columns::copy_added(dictionary_hints& hints) {
  using enum detail::argument_type;
  std::size_t offset = 0;  // from each pointer in added_ to this column's argument
  for (column& each : columns_) {
    if (each.type >= string) {
      for (const char*& call : added_) {
        const std::string_view text(call + offset + 4, load<std::uint32_t>(call + offset));
        each.texts.add(text, hints);
        call = text.data() + text.size();
      }
      offset = 0;
      continue;
    }
    const auto copy = [&, offset](auto keep) {
      each.numbers.resize(each.numbers.size() + added_.size());
      std::ranges::transform(
          added_, each.numbers.end() - std::ssize(added_),
          [=](const char* call) { return keep(load<std::uint64_t>(call + offset)); });
    };
    if (each.type == float32 || each.type == float64) {
      copy([digits = each.digits](std::uint64_t bits) { return digits.keep(bits); });
    } else {
      copy(std::identity());
    }
    offset += 8;
  }
  added_.clear();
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
