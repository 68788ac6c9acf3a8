// What the sink needs to know about a formatter, and spdlog does not say.
//
// spdlog's registry hands every new logger a formatter, even when nobody has set a pattern. To keep
// those loggers on the fast path the sink must recognise the default one, exactly. It reads four
// private members to do so, by the one means that the standard gives: access is not checked in an
// explicit instantiation. With a version of spdlog that has not been checked, every formatter
// counts as custom, which is slower and just as right.
#pragma once

#include <spdlog/pattern_formatter.h>
#include <spdlog/version.h>

#include <string>

namespace logchute::detail {

struct pattern_traits {
  bool is_default = false;  // the collector can write the same line
  bool stateless = false;   // its clones, on other threads, write the same lines
};

#if SPDLOG_VERSION >= 11000 && SPDLOG_VERSION < 11800 && \
    (defined(__cpp_rtti) || defined(__GXX_RTTI) || defined(_CPPRTTI))

struct pattern_members {
  const std::string& pattern;
  const std::string& eol;
  spdlog::pattern_time_type time_type;
  const spdlog::pattern_formatter::custom_flags& custom_flags;
};

namespace {  // an explicit instantiation may appear only once in a program

inline pattern_members peek(const spdlog::pattern_formatter& formatter);

template <auto Pattern, auto Eol, auto TimeType, auto CustomFlags>
struct peeker {
  friend pattern_members peek(const spdlog::pattern_formatter& formatter) {
    return {formatter.*Pattern, formatter.*Eol, formatter.*TimeType, formatter.*CustomFlags};
  }
};
template struct peeker<&spdlog::pattern_formatter::pattern_, &spdlog::pattern_formatter::eol_,
                       &spdlog::pattern_formatter::pattern_time_type_,
                       &spdlog::pattern_formatter::custom_handlers_>;

}  // namespace

// %o, %i, %u and %O print the time since the formatter's last record. A false alarm costs only
// speed.
inline bool prints_elapsed_time(const std::string& pattern) {
  for (auto at = pattern.find('%'); at != std::string::npos; at = pattern.find('%', at + 1)) {
    const auto flag = pattern.find_first_not_of("-=!0123456789", at + 1);
    if (flag != std::string::npos && pattern.find_first_of("oiuO", flag) == flag) return true;
  }
  return false;
}

inline pattern_traits traits_of(const spdlog::formatter& formatter) {
  const auto* known = dynamic_cast<const spdlog::pattern_formatter*>(&formatter);
  if (known == nullptr) return {};
  const pattern_members members = peek(*known);
  if (!members.custom_flags.empty() || prints_elapsed_time(members.pattern)) return {};
  return {members.pattern == "%+" && members.eol == spdlog::details::os::default_eol &&
              members.time_type == spdlog::pattern_time_type::local,
          true};
}

#else

inline pattern_traits traits_of(const spdlog::formatter&) { return {}; }

#endif

}  // namespace logchute::detail
