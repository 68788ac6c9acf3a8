#include "sink/format_reader.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "logchute/detail/put.h"
#include "shared/util/hash.h"

namespace logchute::detail {
namespace {

constexpr std::uint64_t widest_field = 1'000'000;

bool is_one_of(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

// Whether all versions of fmt print this replacement field alike. Returns false if versions differ
// on its spec (as on `#` for floats, or a precision for strings), if the spec needs the locale, or
// if the spec is invalid.
bool is_portable(const format_field& field, argument_type type) {
  if (type == argument_type::text) return true;
  if (field.dynamic || field.localised || field.width > max_portable_width ||
      field.fill.size() > 1 || (field.zero && field.align != 0)) {
    return false;
  }
  const auto type_among = [&](std::string_view letters) {
    return field.type == 0 || is_one_of(field.type, letters);
  };
  const bool only_padded = field.sign == 0 && !field.alternate && !field.zero && !field.precision;
  switch (type) {
    case argument_type::signed_integer:
      return type_among("dxXbBo") && !field.precision;
    case argument_type::unsigned_integer:
      return type_among("dxXbBo") && !field.precision && field.sign == 0;
    case argument_type::float32:
    case argument_type::float64:
      return type_among("fFeEgG") && !field.alternate &&
             field.precision.value_or(0) <= max_portable_precision;
    case argument_type::boolean:
    case argument_type::string:
      return type_among("s") && only_padded;
    case argument_type::character:
      return type_among("c") && only_padded;
    case argument_type::pointer:
      return type_among("p") && only_padded;
    default:
      return false;
  }
}

constexpr std::size_t no_argument = SIZE_MAX;

// Removes the first name from a list in which a zero byte ends each name, and returns that name.
std::string_view take_name(std::string_view& names) {
  const std::string_view name = names.substr(0, names.find('\0'));
  names.remove_prefix(std::min(name.size() + 1, names.size()));
  return name;
}

std::size_t index_of_name(std::string_view names, std::string_view name) {
  for (std::size_t index = 0; !names.empty(); ++index) {
    if (take_name(names) == name) return index;
  }
  return no_argument;
}

// Newer versions of fmt reject a call in which two arguments have the same name.
bool has_repeated_name(std::string_view names) {
  while (!names.empty()) {
    const std::string_view name = take_name(names);
    if (!name.empty() && index_of_name(names, name) != no_argument) return true;
  }
  return false;
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// Caches whether the collector may print a format. Only answers that do not depend on the
// arguments' values are cached. Each element is a format's hash, with the lowest bit replaced by
// the answer. A hash selects a pair of elements, and a new answer replaces the older answer of that
// pair.
constexpr int verdict_pair_bits = 11;
alignas(16) constinit std::atomic<std::uint64_t> known_verdicts[2 << verdict_pair_bits];

class field_reader {
 public:
  // With `any_version`, the reader also accepts syntax on which versions of fmt differ.
  field_reader(std::string_view& rest, const argument_list& arguments, const std::uint64_t* values,
               bool any_version)
      : rest_(rest), arguments_(arguments), values_(values), any_version_(any_version) {}

  // Parses a replacement field, from after its opening brace. Returns false if it is invalid.
  bool read(format_field& field) {
    const char* const id = rest_.data();
    if (!read_argument(field.argument)) return false;
    field.id = {id, static_cast<std::size_t>(rest_.data() - id)};
    if (take(":") == 0) return take("}") != 0;
    // An argument_type::text is a value of a type that the collector does not know. That type's own
    // formatter reads the spec, so take the spec as it is. A spec with nested braces is parsed in
    // the standard way below.
    if (const std::string_view own = rest_.substr(0, rest_.find_first_of("{}"));
        arguments_.type_at(field.argument) == argument_type::text &&
        !(any_version_ && rest_.substr(own.size()).starts_with('{'))) {
      field.spec = own;
      rest_.remove_prefix(own.size());
      return take("}") != 0 && !(field.spec.empty() && at("<^>"));
    }
    const char* const spec = rest_.data();
    read_fill_and_align(field);
    field.sign = take("+- ");
    field.alternate = take("#") != 0;
    field.zero = take("0") != 0;
    if (at("123456789{") && !read_size(field.width, field.width_argument, field)) return false;
    if (take(".") != 0 && !read_size(field.precision.emplace(), field.precision_argument, field))
      return false;
    field.localised = take("L") != 0;
    field.type = take("aAbBcdeEfFgGopsxX?");
    field.spec = {spec, static_cast<std::size_t>(rest_.data() - spec)};
    // Reject a format such as "{:}<", because fmt before version 10 reads its closing brace as a
    // fill character.
    return take("}") != 0 && !(field.spec.empty() && at("<^>"));
  }

 private:
  [[nodiscard]] bool at(std::string_view letters) const {
    return !rest_.empty() && is_one_of(rest_.front(), letters);
  }
  [[nodiscard]] bool at_digit() const { return at("0123456789"); }

  // Consumes and returns the next character if it is one of `letters`. Otherwise returns 0.
  char take(std::string_view letters) {
    if (!at(letters)) return 0;
    const char taken = rest_.front();
    rest_.remove_prefix(1);
    return taken;
  }

  std::uint64_t read_number() {
    std::uint64_t number = 0;
    for (; at_digit(); rest_.remove_prefix(1)) {
      number = std::min(number * 10 + (rest_.front() - '0'), widest_field + 1);
    }
    return number;
  }

  // Reads which argument a `{}` prints. A format must number all its arguments or none. Versions of
  // fmt differ on a format that mixes a name with a plain `{}`.
  bool read_argument(std::size_t& index) {
    if (at_digit()) {
      index = take("0") != 0 ? 0 : static_cast<std::size_t>(read_number());
      numbered_ = true;
    } else if (!rest_.empty() && !at(":}")) {
      const std::string_view name =
          rest_.substr(0, rest_.find_first_not_of(
                              "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"));
      rest_.remove_prefix(name.size());
      index = name.empty() ? no_argument : index_of_name(arguments_.names, name);
      numbered_ = numbered_ || !any_version_;
    } else {
      index = next_++;
    }
    return !(numbered_ && next_ != 0) && arguments_.type_at(index) != argument_type::none;
  }

  void read_fill_and_align(format_field& field) {
    if (rest_.empty() || at("{}")) return;
    const auto lead = static_cast<unsigned char>(rest_.front());
    // Treat a stray UTF-8 continuation byte as the start of a character of two bytes. is_portable()
    // rejects a fill of more than one byte, so the application formats such a call, and not the
    // collector.
    const std::size_t size = lead < 0x80 ? 1 : std::max(std::countl_one(lead), 2);
    if (size < rest_.size() && is_one_of(rest_[size], "<^>")) {
      field.fill = rest_.substr(0, size);
      rest_.remove_prefix(size);
    }
    field.align = take("<^>");
  }

  bool read_size(std::uint64_t& size, std::optional<std::size_t>& argument, format_field& field) {
    if (at_digit()) {
      size = read_number();
      return true;
    }
    std::size_t index = 0;
    if (take("{") == 0 || !read_argument(index) || take("}") == 0) return false;
    field.dynamic = true;
    argument = index;
    const argument_type type = arguments_.type_at(index);
    if (type != argument_type::signed_integer && type != argument_type::unsigned_integer) {
      return false;
    }
    if (values_ != nullptr) size = values_[index];
    return type == argument_type::unsigned_integer || static_cast<std::int64_t>(size) >= 0;
  }

  std::string_view& rest_;
  argument_list arguments_;
  const std::uint64_t* values_;
  bool any_version_;
  std::size_t next_ = 0;  // the argument that the next plain `{}` prints
  // Whether a field has chosen its argument in a way that forbids a plain `{}`.
  bool numbered_ = false;
};

// Removes the text before the next brace that is not doubled, and that brace. Returns the brace, or
// 0 at the end of the format.
char take_text(std::string_view& format, const format_visitor* visitor) {
  while (!format.empty()) {
    const auto at = static_cast<std::size_t>(
        std::ranges::find_if(format, [](char c) { return c == '{' || c == '}'; }) - format.begin());
    const bool doubled = at + 1 < format.size() && format[at + 1] == format[at];
    if (visitor != nullptr) visitor->on_text(format.substr(0, doubled ? at + 1 : at));
    if (at == format.size()) break;
    const char brace = format[at];
    format.remove_prefix(at + (doubled ? 2 : 1));
    if (!doubled) return brace;
  }
  return 0;
}

}  // namespace

std::string_view argument_list::name_at(std::size_t index) const {
  std::string_view rest = names;
  for (; index > 0 && !rest.empty(); --index) take_name(rest);
  return take_name(rest);
}

format_verdict read_format(const typed_format& typed, const std::uint64_t* values,
                           const format_visitor* visitor) {
  std::string_view format = typed.format;
  const unpacked_types types(typed.types);
  field_reader fields(format, {types.view(), typed.names}, values, false);
  std::uint32_t used = 0;
  bool portable = !has_repeated_name(typed.names);
  format_verdict other = format_verdict::other;
  while (const char brace = take_text(format, visitor)) {
    format_field field;
    const bool is_field = brace == '{' && fields.read(field);
    if (field.dynamic) other = format_verdict::other_at_this_size;
    if (!is_field) return other;
    const argument_type type = type_at(typed.types, field.argument);
    // A string's precision only shortens it.
    const std::uint64_t digits = type == argument_type::string ? 0 : field.precision.value_or(0);
    if (std::max(field.width, digits) > widest_field) return format_verdict::too_wide;
    const std::uint32_t bit = 1U << field.argument;
    portable = portable && (used & bit) == 0 && is_portable(field, type);
    used |= bit;
    if (visitor != nullptr && portable) visitor->on_field(field);
  }
  return portable ? format_verdict::portable : other;
}

bool read_any_format(std::string_view format, const argument_list& arguments,
                     const format_visitor& visitor) {
  field_reader fields(format, arguments, nullptr, true);
  while (const char brace = take_text(format, &visitor)) {
    format_field field;
    if (brace != '{' || !fields.read(field)) return false;
    visitor.on_field(field);
  }
  return true;
}

format_verdict judge_format(const typed_format& format, const std::uint64_t* values) {
  // XXH3 adds its seed to a short text, so similar seeds would let similar formats collide.
  const std::uint64_t types = mix_bits(format.types);
  const std::uint64_t seed = format.names.empty() ? types : hash(format.names, types);
  const std::uint64_t key = hash(format.format, seed) | 1;
  std::atomic<std::uint64_t>* const pair = known_verdicts + 2 * (key >> (64 - verdict_pair_bits));
  for (int place = 0; place < 2; ++place) {
    if (const std::uint64_t known = pair[place].load(std::memory_order_relaxed);
        (known | 1) == key) {
      return known == key ? format_verdict::portable : format_verdict::other;
    }
  }
  const format_verdict verdict = read_format(format, values, nullptr);
  if (verdict == format_verdict::portable || verdict == format_verdict::other) {
    const std::uint64_t known = verdict == format_verdict::portable ? key : key - 1;
    pair[1].store(pair[0].exchange(known, std::memory_order_relaxed), std::memory_order_relaxed);
  }
  return verdict;
}

// This function does not validate the format, because it must be fast. It runs in every log call
// that has an argument of a type that the collector does not know.
void find_specs(const typed_format& format, std::string_view* specs) {
  const std::string_view text = format.format;
  std::string_view names = format.names;
  for (std::size_t i = 0; !names.empty() && i < max_arguments; ++i) {
    // A named argument is stored as a key-value field of the record, so it needs a spec even if the
    // format does not print it.
    if (!take_name(names).empty()) specs[i] = "";
  }
  std::size_t next = 0;
  for (std::size_t at = 0; (at = text.find('{', at)) < text.size() - 1; ++at) {
    if (text[++at] == '{') continue;
    const std::size_t start = at;
    while (at < text.size() && text[at] != ':' && text[at] != '}') ++at;
    const std::string_view id = text.substr(start, at - start);
    const std::size_t spec = at < text.size() && text[at] == ':' ? ++at : at;
    while (at < text.size() && text[at] != '}') ++at;

    std::size_t index = 0;
    if (id.empty()) {
      index = next++;
    } else if (is_digit(id.front())) {
      for (const char digit : id) index = 10 * index + (digit - '0');
    } else {
      index = index_of_name(format.names, id);
    }
    if (type_at(format.types, index) != argument_type::none)
      specs[index] = text.substr(spec, at - spec);
  }
}

}  // namespace logchute::detail
