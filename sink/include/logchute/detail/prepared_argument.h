// Turns the arguments of a call into values that the collector can print. The texts of all the
// arguments share one buffer, which may move while it grows. So there are two steps: prepared()
// returns a text's offsets, and finished() turns them into a view once the buffer is complete.
#pragma once

#include "logchute/detail/text_argument.h"

namespace logchute::detail {

// Where the text of an argument that is not a simple value lies in the shared buffer.
struct text_place {
  std::size_t start;
  std::size_t end;
};
template <class Value>
decltype(auto) prepared([[maybe_unused]] text_buffer& texts, [[maybe_unused]] std::string_view spec,
                        Value&& value) {
  if constexpr (is_simple<Value>) {
    return simplified(value);
  } else if constexpr (has_stand_in<plain_t<Value>>()) {
    return plain_t<decltype(stand_in_for(value))>(stand_in_for(value));
  } else {
    const std::size_t start = texts.size();
    append_text(texts, spec, std::forward<Value>(value));
    return text_place{start, texts.size()};
  }
}
template <class Prepared>
auto finished([[maybe_unused]] const text_buffer& texts, const Prepared& value) {
  if constexpr (std::is_same_v<Prepared, text_place>) {
    return text_value({texts.data() + value.start, value.end - value.start});
  } else {
    return simplified(value);
  }
}
template <class Arg>
using prepared_t =
    decltype(prepared(std::declval<text_buffer&>(), {}, without_name(std::declval<Arg>())));
template <class Arg>
using finished_t =
    decltype(finished(std::declval<text_buffer&>(), std::declval<prepared_t<Arg>>()));

// Returns the argument to use if the application must format the call itself after prepared() has
// run. A custom formatter's text is reused, because the formatter must not run twice: it may have
// consumed its argument, such as a stream.
template <class Prepared, class Value>
auto formatted_once([[maybe_unused]] const text_buffer& texts, const Prepared& made,
                    [[maybe_unused]] Value&& value) {
  if constexpr (std::is_same_v<Prepared, text_place>) {
    const bool is_list = texts[made.start] != static_cast<char>(argument_type::none);
    return finished_text{is_list
                             ? printed(std::forward<Value>(value))
                             : std::string(texts.data() + made.start + 1, texts.data() + made.end)};
  } else {
    return simplified(made);
  }
}

}  // namespace logchute::detail
