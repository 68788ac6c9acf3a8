// A call's arguments without their C++ types, as the application's fmt or std::format holds them.
#pragma once

#include <iterator>
#include <string>
#include <utility>

#include "logchute/detail/formatted_call.h"
#include "logchute/detail/named_argument.h"
#include "logchute/detail/spdlog_internals.h"

namespace logchute::detail {

using erased_arguments = spdlog::fmt_lib::format_args;

// The result refers to the arguments, and does not copy them. Old versions of fmt accept a view,
// such as the result of fmt::join, only as an rvalue. New versions accept no rvalue at all.
template <class... Args>
LOGCHUTE_ALWAYS_INLINE auto erased(Args&&... args) {
#if defined(SPDLOG_USE_STD_FORMAT)
  return std::make_format_args(without_name(args)...);
#elif FMT_VERSION >= 100000
  return fmt::make_format_args(args...);
#else
  return fmt::make_format_args(std::forward<Args>(args)...);
#endif
}

inline void append_formatted(spdlog::memory_buf_t& to, std::string_view format,
                             const erased_arguments& args) {
#ifdef SPDLOG_USE_STD_FORMAT
  std::vformat_to(std::back_inserter(to), format, args);
#else
  fmt::vformat_to(fmt::appender(to), {format.data(), format.size()}, args);
#endif
}

inline argument_type erased_type_at(const erased_arguments& args, std::size_t index) {
  const auto type_of_value = [](const auto& value) {
    using type = decltype(value);
    return is_simple<type> ? type_of<simplified_t<type>> : argument_type::text;
  };
#ifdef SPDLOG_USE_STD_FORMAT
  auto found = args.get(index);
#else
  auto found = args.get(static_cast<int>(index));
#endif
  if (!found) return argument_type::none;
#if (defined(SPDLOG_USE_STD_FORMAT) && __cpp_lib_format >= 202306L) || \
    (!defined(SPDLOG_USE_STD_FORMAT) && FMT_VERSION >= 110000)
  return found.visit(type_of_value);
#else
  return spdlog::fmt_lib::visit_format_arg(type_of_value, found);
#endif
}

inline formattable_arguments formattable(const erased_arguments& args) {
  return {&args,
          [](const void* all, std::size_t index) {
            return erased_type_at(*static_cast<const erased_arguments*>(all), index);
          },
          [](const void* all, std::string_view format, std::string& to) {
            spdlog::memory_buf_t text;
            append_formatted(text, format, *static_cast<const erased_arguments*>(all));
            to.append(text.data(), text.size());
          }};
}

}  // namespace logchute::detail
