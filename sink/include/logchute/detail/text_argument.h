// Handles arguments of types that the collector does not know. Each becomes an argument_type::text,
// so that the collector can still format the rest of the log call.
//
// A duration, an optional number, an fmt::join() or a container of simple values (numbers, booleans
// or strings) is copied as a list of its elements. The text that fmt prints around the elements
// differs between versions. So this code learns that text by formatting a sample list with the
// program's own fmt, and checks it on more samples. Any other argument is formatted here,
// separately from the rest of its call.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "logchute/detail/named_argument.h"
#include "logchute/detail/spdlog_internals.h"

namespace logchute::detail {

using text_buffer = spdlog::memory_buf_t;

template <class T>
std::string printed(T&& value) {
  return fmt::format(fmt::runtime("{}"), std::forward<T>(value));
}

// Lists -------------------------------------------------------------------------------------------

constexpr std::size_t most_elements = 64;  // the length of the longest sample that is checked
constexpr std::size_t longest_affix = 16;

template <class T, class Simple = simplified_t<T>>
constexpr bool is_element =
    is_among<Simple, long long, unsigned long long, double, bool, std::string_view> &&
    !is_among<T, signed char, unsigned char>;

// Returns element number `index` of a made-up list, which is formatted to learn what fmt prints
// around the elements. The first two elements cannot be mistaken for a prefix or a separator.
template <class Element>
Element sample_element(std::size_t index) {
  constexpr long long numbers[] = {7531, 8642, 0, 1, -23, 999, 60, 86'400'000'001, -1'000'000};
  const long long number = numbers[index % std::size(numbers)];
  if constexpr (std::is_same_v<Element, bool>) {
    return index % 2 != 0;
  } else if constexpr (std::is_floating_point_v<Element>) {
    return static_cast<Element>(number) / (index < 2 ? 1 : 7);
  } else if constexpr (std::is_arithmetic_v<Element>) {
    return static_cast<Element>(number + static_cast<long long>(index / std::size(numbers)));
  } else {
    constexpr const char* texts[] = {"7531", "8642", "", "/a b/c.d", "{x}: [1, 2]", "./A//'z'/../"};
    return Element(texts[index % std::size(texts)]);
  }
}

// Describes a type that can be copied as a list. A specialisation has the type `element`, and two
// functions. each(list, visit) visits the elements. sample(first, count) makes a list of `count`
// sample elements, or of the nearest length that the type allows.
template <class T, class = void>
struct list_traits {
  using element = not_deferred;
};

template <class Rep, class Period>
struct list_traits<std::chrono::duration<Rep, Period>> {
  using list = std::chrono::duration<Rep, Period>;
  using element = Rep;
  template <class Visit>
  static void each(const list& value, Visit visit) {
    visit(value.count());
  }
  static list sample(std::size_t first, std::size_t) { return list(sample_element<Rep>(first)); }
};

template <class T>
struct list_traits<std::optional<T>, std::enable_if_t<std::is_arithmetic_v<T>>> {
  using element = T;
  template <class Visit>
  static void each(const std::optional<T>& value, Visit visit) {
    if (value) visit(*value);
  }
  static std::optional<T> sample(std::size_t first, std::size_t) {
    return sample_element<T>(first);
  }
};

// A range type that no program can have a custom formatter for. So it gets fmt's own formatter.
template <class Element>
struct unnamed_range {
  [[nodiscard]] const Element* begin() const;
  [[nodiscard]] const Element* end() const;
};

// Whether fmt's own formatter prints the container. A custom formatter may expect a certain length,
// or hide some strings, so it must be given every real value and never a made-up sample. fmt's
// formatter is recognised by its size, which is the same for every range of these elements.
template <class Container, class Element>
constexpr bool has_default_formatter() {
  if constexpr (is_element<Element>) {
    using usual = fmt::formatter<unnamed_range<Element>>;
    return std::is_constructible_v<usual> && !std::is_empty_v<usual> &&
           sizeof(fmt::formatter<Container>) == sizeof(usual);
  } else {
    return false;
  }
}

template <class Container, class Element>
struct container_traits {
  using element =
      std::conditional_t<has_default_formatter<Container, Element>(), Element, not_deferred>;
  template <class Visit>
  static void each(const Container& values, Visit visit) {
    for (const auto& value : values) visit(static_cast<const Element&>(value));
  }
  static Container sample(std::size_t first, std::size_t count) {
    std::vector<Element> values;
    for (std::size_t i = 0; i < count; ++i) values.push_back(sample_element<Element>(first + i));
    return Container(values.begin(), values.end());
  }
};
// These specialisations cover vector, deque and list, and then set and multiset.
template <template <class, class> class Sequence, class T>
struct list_traits<Sequence<T, std::allocator<T>>>
    : container_traits<Sequence<T, std::allocator<T>>, T> {};
template <template <class, class, class> class Set, class T>
struct list_traits<Set<T, std::less<T>, std::allocator<T>>>
    : container_traits<Set<T, std::less<T>, std::allocator<T>>, T> {};

template <class T, std::size_t Size>
struct list_traits<std::array<T, Size>, std::enable_if_t<Size <= most_elements>>
    : container_traits<std::array<T, Size>, T> {
  static std::array<T, Size> sample(std::size_t first, std::size_t) {
    std::array<T, Size> values{};
    for (T& value : values) value = sample_element<T>(first++);
    return values;
  }
};

// The stored bytes that come before a list's elements: their type, and the prefix, separator and
// suffix to print.
class list_head {
 public:
  list_head(argument_type elements, std::string_view prefix, std::string_view separator,
            std::string_view suffix) {
    if ((std::max)({prefix.size(), separator.size(), suffix.size()}) > longest_affix) return;
    char* to = store(bytes_.data(), elements);
    for (const std::string_view each : {prefix, separator, suffix}) {
      to = store(to, static_cast<std::uint8_t>(each.size()));
    }
    size_ = static_cast<std::size_t>(put(put(put(to, prefix), separator), suffix) - bytes_.data());
  }
  list_head() = default;

  // Empty if the list cannot be stored.
  [[nodiscard]] std::string_view bytes() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, 4 + 3 * longest_affix> bytes_{};
  std::size_t size_ = 0;
};

template <class List, class Traits = list_traits<List>>
list_head learn_list_head() {
  const auto elements_of = [](const List& list) {
    std::vector<std::string> texts;
    Traits::each(list, [&](const auto& each) { texts.push_back(printed(simplified(each))); });
    return texts;
  };
  const List pair = Traits::sample(0, 2);
  const std::string whole = printed(pair);
  const std::vector<std::string> parts = elements_of(pair);
  if (parts.empty()) return {};
  const std::size_t first = whole.find(parts.front());
  const std::size_t last = whole.rfind(parts.back());
  if (first == std::string::npos || last == std::string::npos) return {};
  const std::size_t first_end = first + parts.front().size();
  const std::string prefix = whole.substr(0, first);
  const std::string suffix = whole.substr(last + parts.back().size());
  const std::string separator =
      parts.size() == 1 ? "" : whole.substr(first_end, whole.find(parts[1], first_end) - first_end);

  for (std::size_t i = 0; i < 9; ++i) {
    const List sample = Traits::sample(i, i == 0 ? most_elements : i);
    const std::vector<std::string> texts = elements_of(sample);
    std::string expected = prefix;
    for (const std::string& text : texts)
      expected += (&text == texts.data() ? "" : separator) + text;
    if (printed(sample) != expected + suffix) return {};
  }
  return {type_of<simplified_t<typename Traits::element>>, prefix, separator, suffix};
}

// Returns the list_head for this type, which the first call learns. Returns null while another call
// is learning it, and always if the learning threw an exception. This function must not wait for
// the other call, as the initialisation of a local static would. That call may never finish, if a
// signal has interrupted it, or if its thread does not exist after a fork.
template <class List>
const list_head* list_head_of() {
  static std::atomic<bool> started{false};
  static std::atomic<bool> learned{false};
  static list_head head;
  if (LOGCHUTE_UNLIKELY(!learned.load(std::memory_order_acquire))) {
    if (started.load(std::memory_order_relaxed) || started.exchange(true)) return nullptr;
#ifdef SPDLOG_NO_EXCEPTIONS
    head = learn_list_head<List>();
#else
    try {
      head = learn_list_head<List>();
    } catch (...) {
      return nullptr;  // the formatter rejects a sample, so each real value is formatted
    }
#endif
    learned.store(true, std::memory_order_release);
  }
  return &head;
}

// Whether fmt prints this string unescaped in a container. Versions of fmt differ in how they
// escape.
inline bool needs_no_escape(std::string_view text) {
  bool plain = true;
  for (const char each : text) plain &= each >= ' ' && each <= '~' && each != '"' && each != '\\';
  return plain;
}

// Appends a list, whose elements each(visit) supplies. `escaped` says that fmt would escape the
// list's strings, as it does in a container. Returns false if fmt must format the list instead.
template <class Each>
bool append_list(text_buffer& out, const list_head& head, bool escaped, Each each) {
  const std::string_view start = head.bytes();
  if (start.empty()) return false;
  out.append(start.data(), start.data() + start.size());
  std::size_t count = 0;
  bool storable = true;
  each([&](const auto& element) {
    const auto value = simplified(element);
    if constexpr (std::is_same_v<decltype(value), const std::string_view>) {
      storable = storable && (!escaped || needs_no_escape(value));
    }
    storable = storable && (!escaped || count < most_elements);
    if (!storable) return;
    ++count;
    out.resize(out.size() + size_of(value));
    put_argument(out.data() + out.size() - size_of(value), value);
  });
  return storable && count != 0;
}

// Gives the element type of what fmt::join returns, if the range can be read twice.
template <class T, class = void>
struct joined {
  using element = not_deferred;
};
template <template <class...> class View, class Iterator, class End>
struct joined<View<Iterator, End, char>,
              std::enable_if_t<
                  std::is_same_v<decltype(View<Iterator, End, char>::sep), fmt::string_view> &&
                  std::is_base_of_v<std::forward_iterator_tag,
                                    typename std::iterator_traits<Iterator>::iterator_category>>> {
  using element = plain_t<decltype(*std::declval<Iterator>())>;
};

template <class T>
bool try_append_list([[maybe_unused]] text_buffer& out, [[maybe_unused]] const T& value) {
  using joined_element = typename joined<T>::element;
  if constexpr (is_element<joined_element>) {
    const list_head head(type_of<simplified_t<joined_element>>, {},
                         {value.sep.data(), value.sep.size()}, {});
    return append_list(out, head, false, [&](auto visit) {
      for (auto at = value.begin; at != value.end; ++at) visit(*at);
    });
  } else if constexpr (is_element<typename list_traits<T>::element>) {
    const list_head* head = list_head_of<T>();
    return head != nullptr &&
           append_list(out, *head, true, [&](auto visit) { list_traits<T>::each(value, visit); });
  } else {
    return false;
  }
}

// Appends the argument as an argument_type::text, printed with `spec`. `spec.data()` is null if the
// format string does not print the argument.
template <class Arg>
void append_text(text_buffer& out, std::string_view spec, Arg&& arg) {
  const std::size_t start = out.size();
  if (spec.data() != nullptr && spec.empty() && try_append_list<plain_t<Arg>>(out, arg)) return;
  out.resize(start);
  out.push_back(static_cast<char>(argument_type::none));
  if (spec.data() == nullptr) return;
  fmt::basic_memory_buffer<char, 64> field;
  if (!spec.empty()) {
    field.resize(spec.size() + 3);
    store(put(put(field.data(), "{:"), spec), '}');
  }
  const auto format =
      spec.empty() ? fmt::string_view("{}") : fmt::string_view(field.data(), field.size());
  fmt::format_to(fmt::appender(out), fmt::runtime(format), std::forward<Arg>(arg));
}

// An argument that is already formatted. It prints unchanged, whatever the format's spec says.
struct finished_text {
  std::string text;
};

// Types that stand for a simple value -------------------------------------------------------------

template <class T, class = void>
inline constexpr bool has_format_as = false;
template <class T>
inline constexpr bool
    has_format_as<T, std::enable_if_t<is_simple<decltype(format_as(std::declval<const T&>()))>>> =
        true;

// Whether a value of this type can be replaced by a simple value that prints the same (its
// stand-in). From fmt 10, that holds for a type with format_as(), since fmt forbids such a type to
// have a formatter too. In fmt 9, it holds for an enumeration with no formatter, which prints as
// its number. Older versions, and fmt 9 with FMT_DEPRECATED_OSTREAM, may use an operator<< instead,
// so nothing is replaced.
template <class T>
constexpr bool has_stand_in() {
#if FMT_VERSION >= 100000
  return !is_simple<T> && has_format_as<T>;
#elif FMT_VERSION >= 90000 && !defined(FMT_DEPRECATED_OSTREAM)
  if constexpr (std::is_enum_v<T>) {
    return !std::is_constructible_v<fmt::formatter<T>> && is_simple<std::underlying_type_t<T>>;
  } else {
    return false;
  }
#else
  return false;
#endif
}

template <class T>
decltype(auto) stand_in_for(const T& value) {
  if constexpr (has_format_as<T>) {
    return format_as(value);
  } else {
    return static_cast<std::underlying_type_t<T>>(value);
  }
}

}  // namespace logchute::detail

template <>
struct fmt::formatter<logchute::detail::finished_text> {
  static constexpr auto parse(fmt::format_parse_context& context) {
    const auto* at = context.begin();
    while (at != context.end() && *at != '}') ++at;
    return at;
  }
  static auto format(const logchute::detail::finished_text& value, fmt::format_context& context) {
    return fmt::format_to(context.out(), "{}", value.text);
  }
};
