// Finds a record's fields (named values) in a log call: named arguments, and text such as "id={}"
// in the format string. A replacement field is fmt's term for a `{}` in that string.
#include "sink/call_fields.h"

#include <algorithm>

#include "shared/util/utf8.h"

namespace logchute::detail {
namespace {

using namespace std::string_view_literals;

bool has_letter(std::string_view letters, char letter) {
  return letters.find(letter) != std::string_view::npos;
}

bool can_start_name(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
         static_cast<unsigned char>(letter) >= 0x80;
}
bool can_be_in_name(char letter) {
  return can_start_name(letter) || has_letter("0123456789.-", letter);
}

// Whether the replacement field is the whole value, as in "id={} ok", and not only its start, as in
// "id={}x". `after` is the text after the replacement field. `is_last` says that no other
// replacement field follows.
bool ends_value(std::string_view after, bool is_last) {
  // These characters can end a sentence, but can also join parts of a value, as in "{}.{}" or
  // "{}:80".
  after.remove_prefix(std::min(after.find_first_not_of(".:!?"), after.size()));
  if (after.empty()) return is_last;
  if (has_letter(",;&|", after.front())) return after.size() > 1 || is_last;  // not "{},{}"
  return has_letter(" \t\r\n)]}>", after.front());
}

// Returns NAME if the replacement field at `index` appears as NAME={} or NAME="{}", or else an
// empty view. `texts` holds the literal text before, between and after the replacement fields.
std::string_view name_in_text(const std::vector<std::string>& texts, std::size_t index) {
  std::string_view before = texts[index];
  std::string_view after = texts[index + 1];
  if (!before.empty() && has_letter("\"'", before.back()) && after.starts_with(before.back())) {
    before.remove_suffix(1);
    after.remove_prefix(1);
  }
  if (!before.ends_with('=') || !ends_value(after, index + 2 == texts.size())) return {};
  before.remove_suffix(1);

  std::size_t start = before.size();
  while (start > 0 && can_be_in_name(before[start - 1])) --start;
  if (start == 0 && index != 0) return {};  // an argument is a part of the name, as in "{}_id={}"
  std::string_view name = before.substr(start);
  if (const std::size_t dots = name.rfind(".."); dots != std::string_view::npos)
    name.remove_prefix(dots);
  name.remove_prefix(std::min(name.find_first_not_of(".-"), name.size()));  // as in "--port={}"
  return !name.empty() && can_start_name(name.front()) ? name : std::string_view();
}

// Returns the character with which `spec` pads a text, or 0. A custom formatter may read its spec
// in any way, but most follow fmt's syntax for fill, alignment and width.
char fill_of_text(std::string_view spec) {
  const bool has_fill = spec.size() > 1 && has_letter("<^>", spec[1]);
  const char fill = has_fill ? spec.front() : ' ';
  spec.remove_prefix(has_fill ? 2 : !spec.empty() && has_letter("<^>", spec.front()) ? 1 : 0);
  const bool has_width = !spec.empty() && has_letter("123456789{", spec.front());
  return has_width && has_letter(" .*_#=~", fill) ? fill : '\0';
}

call_field field_for(std::string_view name, const format_field& how, argument_type type) {
  call_field made{.name = std::string(name.substr(0, cut_near(name, field_list::longest_name))),
                  .argument = how.argument,
                  .type = field_type_of(type)};
  if (type == argument_type::text) {
    made.fill = fill_of_text(how.spec);
    made.message_has_value = made.fill == 0;
    return made;
  }
  std::string& spec = made.value_spec;
  if (how.precision_argument) {
    spec = ".{" + std::to_string(*how.precision_argument) + '}';
  } else if (how.precision) {
    spec = '.' + std::to_string(*how.precision);
  }
  char letter = how.type;
  // A number that is printed as a character or as a hexadecimal float has no decimal digits.
  if (has_letter("caA", letter)) made.type = field_type::string;
  switch (made.type) {
    case field_type::integer:
      if (letter != 'd') letter = 0;
      break;
    case field_type::floating:
      if (has_letter("EFG", letter)) letter = static_cast<char>(letter - 'A' + 'a');
      break;
    case field_type::boolean:
      letter = 0;
      break;
    case field_type::string:
      // "{:?}" adds quotes and escapes to the message. Leave them out of the field's value.
      if (letter == '?' && !how.precision) letter = 0;
      if (how.alternate) spec.insert(0, 1, '#');
      break;
  }
  if (letter != 0) spec += letter;
  made.message_has_value = spec == how.spec;
  return made;
}

}  // namespace

field call_field::with_value(std::string_view formatted) const {
  if (fill != 0) {
    formatted.remove_prefix(std::min(formatted.find_first_not_of(fill), formatted.size()));
    formatted = formatted.substr(0, formatted.find_last_not_of(fill) + 1);
  }
  return {name, type, formatted};
}

bool call_shape::shows(std::size_t argument) const {
  return std::ranges::count(printed, argument, &format_field::argument) != 0 ||
         std::ranges::count(fields, argument, &call_field::argument) != 0;
}

call_shape shape_of(std::string_view format, const argument_list& arguments) {
  call_shape shape{.texts = {""}};
  const format_visitor reader{[&](std::string_view text) { shape.texts.back() += text; },
                              [&](const format_field& each) {
                                shape.printed.push_back(each);
                                shape.texts.emplace_back();
                              }};
  if (!read_any_format(format, arguments, reader)) return {};

  const auto add_if_named = [&](const format_field& how, std::optional<std::size_t> printed) {
    std::string_view name = arguments.name_at(how.argument);
    if (name.empty()) {
      if (printed) name = name_in_text(shape.texts, *printed);
    } else if (std::ranges::count(shape.fields, how.argument, &call_field::argument) != 0) {
      return;
    }
    if (name.empty()) return;
    call_field& added =
        shape.fields.emplace_back(field_for(name, how, arguments.type_at(how.argument)));
    added.printed = printed;
    added.message_has_value = added.message_has_value && printed;
  };
  for (std::size_t i = 0; i < shape.printed.size(); ++i) add_if_named(shape.printed[i], i);
  for (std::size_t i = 0; i < arguments.types.size(); ++i) add_if_named({.argument = i}, {});
  return shape;
}

call_shape shape_of(const typed_format& format) {
  const unpacked_types types(format.types);
  return shape_of(format.format, {types.view(), format.names});
}

field_type field_type_of(argument_type type) {
  switch (type) {
    case argument_type::signed_integer:
    case argument_type::unsigned_integer:
      return field_type::integer;
    case argument_type::float32:
    case argument_type::float64:
      return field_type::floating;
    case argument_type::boolean:
      return field_type::boolean;
    default:
      return field_type::string;
  }
}

void add_mdc(field_list& to, std::string_view mdc) {
  const auto take = [&] {
    if (mdc.size() < sizeof(std::uint32_t)) return mdc = ""sv;
    const std::string_view text =
        mdc.substr(sizeof(std::uint32_t), load<std::uint32_t>(mdc.data()));
    mdc.remove_prefix(sizeof(std::uint32_t) + text.size());
    return text;
  };
  while (!mdc.empty()) to.add({take(), field_type::string, take()});
}

}  // namespace logchute::detail
