#include "collector/deferred/format_plan.h"

#include <absl/strings/ascii.h>
#include <fmt/compile.h>
#include <fmt/format.h>

#include <variant>

#include "collector/deferred/fixed_point.h"
#include "sink/call_fields.h"

namespace logchute {
namespace {

using namespace std::string_view_literals;
using detail::argument_type;

// A short text is always copied as this many bytes, because a fixed-size copy needs no branch.
constexpr std::size_t text_padding = 16;

// The common ways to print a field, which have fast code. `any` covers all others.
enum class print_as : std::uint8_t {
  signed_decimal,
  unsigned_decimal,
  text,
  shortest,
  fixed,
  list,
  any
};

using any_formatter =
    std::variant<fmt::formatter<fmt::string_view>, fmt::formatter<long long>,
                 fmt::formatter<unsigned long long>, fmt::formatter<float>, fmt::formatter<double>>;

template <class T>
any_formatter parsed(std::string spec) {
  spec += '}';
  fmt::formatter<T> formatter;
  fmt::format_parse_context context(spec);
  formatter.parse(context);
  return formatter;
}

any_formatter formatter_for(const detail::format_field& field, argument_type type) {
  const std::string untyped(field.spec.substr(0, field.spec.size() - (field.type != 0 ? 1 : 0)));
  switch (type) {
    case argument_type::signed_integer:
      return parsed<long long>(std::string(field.spec));
    case argument_type::unsigned_integer:
      return parsed<unsigned long long>(std::string(field.spec));
    case argument_type::float32:
      return parsed<float>(std::string(field.spec));
    case argument_type::float64:
      return parsed<double>(std::string(field.spec));
    // Print it as a number, since the application's pointers may be wider than ours.
    case argument_type::pointer: {
      const std::size_t width_at = field.fill.size() + (field.align != 0 ? 1 : 0);
      return parsed<unsigned long long>(std::string(untyped).insert(width_at, "#") + 'x');
    }
    case argument_type::text:
      return {};
    default:
      return parsed<fmt::string_view>(untyped);
  }
}

print_as way_to_print(const detail::format_field& field, argument_type type) {
  if (type == argument_type::text) return print_as::list;
  if (field.width != 0 || field.sign != 0 || field.alternate) return print_as::any;
  const bool decimal = field.type == 0 || field.type == 'd';
  if (type == argument_type::signed_integer && decimal) return print_as::signed_decimal;
  if (type == argument_type::unsigned_integer && decimal) return print_as::unsigned_decimal;
  if (type == argument_type::string) return print_as::text;
  if (type == argument_type::float64 && field.type == 0 && !field.precision) {
    return print_as::shortest;
  }
  const bool fixed = field.type == 'f' && field.precision.value_or(6) <= max_fixed_point_precision;
  return fixed ? print_as::fixed : print_as::any;
}

// Returns an upper bound on the printed field's size, not counting a string's own bytes.
std::size_t room_for(const detail::format_field& field, argument_type type) {
  const bool is_float = type == argument_type::float32 || type == argument_type::float64;
  return static_cast<std::size_t>(field.width +
                                  (is_float ? 320 + field.precision.value_or(6) : 70));
}

double as_double(std::uint64_t bits, argument_type type) {
  return type == argument_type::float32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                                        : std::bit_cast<double>(bits);
}

template <class T>
T value_as(argument_type type, const std::uint64_t& bits, const char* const& string) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(as_double(bits, type));
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(bits);
  } else if (type == argument_type::boolean) {
    return bits != 0 ? "true" : "false";
  } else if (type == argument_type::character) {
    return {reinterpret_cast<const char*>(&bits), 1};
  } else {
    return {string, static_cast<std::size_t>(bits)};
  }
}

// These bound the size of a printed list. A stored number takes 8 bytes, and prints as 24 at most.
constexpr std::size_t longest_separator = 16;
constexpr std::size_t list_growth = (24 + longest_separator) / 8;

// Prints an argument_type::text, which holds ready-made text or a list of values. The output is at
// most list_growth times the stored size. Any input bytes are safe.
char* put_text_argument(char* to, std::string_view rest) {
  const auto take = [&](std::size_t size) {
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(taken.size());
    return taken;
  };
  if (rest.empty()) return to;
  const auto type = static_cast<argument_type>(take(1).front());
  if (type == argument_type::none || rest.size() < 3) return put(to, rest);
  const auto sizes = load<std::array<std::uint8_t, 3>>(take(3).data());
  to = put(to, take(sizes[0]));
  const std::string_view separator = take(sizes[1]).substr(0, longest_separator);
  const std::string_view suffix = take(sizes[2]);

  const std::size_t least = type == argument_type::string ? 4 : 8;
  for (bool first = true; rest.size() >= least; first = false) {
    if (!first) to = put(to, separator);
    if (type == argument_type::string) {
      to = put(to, take(load<std::uint32_t>(take(4).data())));
      continue;
    }
    const auto bits = load<std::uint64_t>(take(8).data());
    if (type == argument_type::float64) {
      to = fmt::format_to(to, FMT_COMPILE("{}"), std::bit_cast<double>(bits));
    } else if (type == argument_type::boolean) {
      to = put(to, bits != 0 ? "true"sv : "false"sv);
    } else if (type == argument_type::signed_integer) {
      to = put_decimal(to, static_cast<std::int64_t>(bits));
    } else {
      to = put_decimal(to, bits);
    }
  }
  return put(to, suffix);
}

}  // namespace

// One step of a plan: print some fixed text, and then one replacement field.
struct format_plan::step {
  static constexpr std::uint16_t no_place = UINT16_MAX;

  step(const detail::format_field& field, argument_type of_type)
      : room(static_cast<std::uint32_t>(room_for(field, of_type))),
        argument(static_cast<std::uint8_t>(field.argument)),
        precision(static_cast<std::uint8_t>(field.precision.value_or(6))),
        type(of_type),
        way(way_to_print(field, of_type)),
        formatter(formatter_for(field, of_type)) {}

  std::uint32_t text_size = 0;
  std::uint32_t room;
  // If the value is also a record's field: the offset in printed_fields() that stores its position.
  std::uint16_t place_at = no_place;
  std::uint8_t argument;
  std::uint8_t precision;
  argument_type type;
  print_as way;
  mutable any_formatter formatter;  // its format() is not const in every version of fmt

  LOGCHUTE_ALWAYS_INLINE char* put_field(char* to, const argument_values& args) const {
    const std::uint64_t bits = args.bits[argument];
    switch (way) {
      case print_as::signed_decimal:
        return put_decimal(to, static_cast<std::int64_t>(bits));
      case print_as::unsigned_decimal:
        return put_decimal(to, bits);
      case print_as::text:
        return put(to, {args.strings[argument], static_cast<std::size_t>(bits)});
      case print_as::shortest:
        return fmt::format_to(to, FMT_COMPILE("{}"), std::bit_cast<double>(bits));
      case print_as::fixed:
        if (char* end = put_fixed_point(to, as_double(bits, type), precision)) return end;
        break;
      case print_as::list:
        return put_text_argument(to, {args.strings[argument], static_cast<std::size_t>(bits)});
      case print_as::any:
        break;
    }
    return put_any(to, args);
  }

  LOGCHUTE_NEVER_INLINE char* put_any(char* to, const argument_values& args) const {
    fmt::memory_buffer text;
    fmt::format_context context(fmt::appender(text), {});
    std::visit(
        [&]<class T>(fmt::formatter<T>& chosen) {
          chosen.format(value_as<T>(type, args.bits[argument], args.strings[argument]), context);
        },
        formatter);
    const std::uint64_t most = room + (type == argument_type::string ? args.bits[argument] : 0);
    return put(to,
               {text.data(), static_cast<std::size_t>(std::min<std::uint64_t>(text.size(), most))});
  }
};

// Prints the value of one of the record's fields.
struct format_plan::value_step {
  detail::call_field field;
  step print;
};

format_plan::format_plan(const detail::typed_format& format)
    : format_(format.format), names_(format.names), types_(format.types) {
  const detail::format_visitor builder{[&](std::string_view text) { text_ += text; },
                                       [&](const detail::format_field& field) { add_step(field); }};
  if (read_format({format_, types_, names_}, nullptr, &builder) ==
      detail::format_verdict::portable) {
    plan_fields();
  } else {
    steps_.clear();
    tail_at_ = room_ = 0;
    text_ = "[logchute: cannot format] " + format_;
    for (std::size_t i = 0; detail::type_at(types_, i) != argument_type::none; ++i) {
      text_ += i == 0 ? " <- "sv : ", "sv;
      add_step({.argument = i});
    }
  }
  text_.append(text_padding, '\0');
  room_ += text_.size();
}

format_plan::~format_plan() = default;

void format_plan::add_step(const detail::format_field& field) {
  step& added = steps_.emplace_back(field, detail::type_at(types_, field.argument));
  added.text_size = static_cast<std::uint32_t>(text_.size() - tail_at_);
  tail_at_ = text_.size();
  room_ += added.room;
  if (added.type == argument_type::text) growth_ = list_growth;
}

void format_plan::plan_fields() {
  const detail::call_shape shape = shape_of(detail::typed_format{format_, types_, names_});
  needs_list_ = !std::ranges::all_of(shape.fields, &detail::call_field::message_has_value);
  for (const detail::call_field& field : shape.fields) {
    detail::format_field how{.argument = field.argument, .spec = field.value_spec};
    if (field.printed) how.precision = shape.printed[*field.printed].precision;
    if (!how.spec.empty() && absl::ascii_isalpha(how.spec.back())) how.type = how.spec.back();
    values_.push_back({field, {how, detail::type_at(types_, field.argument)}});
    if (!field.printed) {
      room_ += values_.back().print.room;
      if (values_.back().print.type == argument_type::text) growth_ = list_growth;
    } else if (!needs_list_) {
      steps_[*field.printed].place_at = static_cast<std::uint16_t>(printed_fields_.size());
      const auto name_size = static_cast<std::uint8_t>(field.name.size());
      printed_fields_.append(bytes_of(printed_field{0, 0, field.type, name_size})) += field.name;
    }
  }
}

std::size_t format_plan::footprint() const {
  return sizeof *this + format_.capacity() + names_.capacity() + text_.capacity() +
         steps_.capacity() * sizeof(step) + printed_fields_.capacity() +
         values_.capacity() * (sizeof(value_step) + field_list::longest_name);
}

char* format_plan::put_at(char* to, const argument_values& args, char* places) const {
  const char* const start = to;
  const char* text = text_.data();
  const auto put_text = [&](std::size_t size) {
    if (size <= text_padding) {
      put_exactly<text_padding>(to, text);
    } else {
      put(to, {text, size});
    }
    text += size;
    return to + size;
  };
  for (const step& each : steps_) {
    char* const value = put_text(each.text_size);
    to = each.put_field(value, args);
    if (each.place_at != step::no_place && places != nullptr) {
      store(places + each.place_at,
            static_cast<std::uint32_t>((value - start) | (to - value) << 16));
    }
  }
  return put_text(text_.size() - text_padding - tail_at_);
}

void format_plan::each_field_name(function_ref<void(std::string_view)> visit) const {
  for (const value_step& each : values_) visit(each.field.name);
}

void format_plan::add_fields(const argument_values& args, char* scratch, field_list& to) const {
  for (const value_step& each : values_) {
    to.add(each.field.with_value({scratch, each.print.put_field(scratch, args)}));
  }
}

}  // namespace logchute
