// Reads the facts about spdlog's objects that logchute needs, but that spdlog's public interface
// does not give.
//
// This file names no private member, so a new release of spdlog cannot stop it from compiling.
// Protected members are reached as a subclass would reach them. The few private values are found by
// making objects with known settings, and searching their bytes. If a search gives no clear answer,
// the application formats the affected log calls itself, instead of leaving them to the collector.
#pragma once

#include "logchute/detail/checked_spdlog.h"
// These headers must come after the check of spdlog's version.
#include <spdlog/pattern_formatter.h>

#include <atomic>
#include <cstring>
#include <optional>
#include <string>
#include <typeinfo>

#include "logchute/detail/argument_pack.h"
#include "logchute/detail/line_pattern.h"

namespace logchute::detail {

#ifndef SPDLOG_USE_STD_FORMAT
template <>
inline constexpr bool is_sized_string<spdlog::string_view_t> = true;
#endif

// Types -------------------------------------------------------------------------------------------

// Objects with the same table of virtual functions have the same type. One type may have a table in
// each shared library.
template <class Object>
LOGCHUTE_ALWAYS_INLINE const void* virtual_table_of(const Object& object) {
  return load<const void*>(reinterpret_cast<const char*>(&object));
}

// Whether the object's type is exactly `Type`, and not a subclass. This function compares type
// names, so it works across shared libraries, and also in code that is built without RTTI.
template <class Type, class Object>
bool is_exactly([[maybe_unused]] const Object& object, [[maybe_unused]] const char* mangled_name) {
#if defined(__GXX_ABI_VERSION)
  const auto* type = static_cast<const std::type_info* const*>(virtual_table_of(object))[-1];
  return type != nullptr && std::strcmp(type->name(), mangled_name) == 0;
#elif defined(_CPPRTTI)
  return typeid(object) == typeid(Type);
#else
  return false;
#endif
}

// Protected members -------------------------------------------------------------------------------

struct logger_members : spdlog::logger {
  static const std::string& name_of(const spdlog::logger& of) { return of.*&logger_members::name_; }
  static const std::vector<spdlog::sink_ptr>& sinks_of(const spdlog::logger& of) {
    return of.*&logger_members::sinks_;
  }
  static int flush_level_of(const spdlog::logger& of) {
    return (of.*&logger_members::flush_level_).load(std::memory_order_relaxed);
  }
  static spdlog::details::backtracer& backtrace_of(spdlog::logger& of) {
    return of.*&logger_members::tracer_;
  }

  // Passes the current exception to the logger's error handler, as spdlog does. Call it in a catch
  // block.
  LOGCHUTE_NEVER_INLINE static void report_exception([[maybe_unused]] spdlog::logger& to,
                                                     [[maybe_unused]] spdlog::source_loc place) {
#ifndef SPDLOG_NO_EXCEPTIONS
    namespace fmt_lib = spdlog::fmt_lib;
    const auto err_handler_ = [&](const std::string& text) {
      (to.*&logger_members::err_handler_)(text);
    };
    try {
      throw;
    }
    SPDLOG_LOGGER_CATCH(place)
#endif
  }
};

struct sink_members : spdlog::sinks::sink {
  static int level_of(const spdlog::sinks::sink& of) {
    return (of.*&sink_members::level_).load(std::memory_order_relaxed);
  }
};

// Private values ----------------------------------------------------------------------------------

// An object whose padding is zeros, so that its bytes can be searched.
template <class Object>
class specimen {
 public:
  template <class... Args>
  explicit specimen(Args&&... args) {
    // Write through volatile, or the compiler would drop these stores before a constructor.
    for (volatile char& each : bytes_) each = 0;
    object_ = new (bytes_) Object(std::forward<Args>(args)...);
  }
  specimen(const specimen&) = delete;
  specimen& operator=(const specimen&) = delete;
  ~specimen() { object_->~Object(); }

  Object* operator->() const { return object_; }
  [[nodiscard]] std::string bytes() const {
    std::string copy;
    for (const volatile char& each : bytes_) copy += static_cast<char>(each);
    return copy;
  }

 private:
  alignas(Object) char bytes_[sizeof(Object)];
  Object* object_;
};

// Returns the offset at which `first` holds `first_value` and `second` holds `second_value`, if
// there is exactly one such offset.
template <class Value>
std::optional<std::size_t> only_offset_of(const std::string& first, Value first_value,
                                          const std::string& second, Value second_value) {
  std::optional<std::size_t> found;
  for (std::size_t at = 0; at + sizeof(Value) <= first.size(); at += alignof(Value)) {
    if (load<Value>(&first[at]) != first_value || load<Value>(&second[at]) != second_value)
      continue;
    if (found) return {};
    found = at;
  }
  return found;
}

// Finds the offset of a backtracer's "enabled" flag. Reading it directly saves a call into spdlog.
inline std::optional<std::size_t> find_backtrace_flag() {
  const specimen<spdlog::details::backtracer> tracer;
  tracer->enable(1);
  const std::string enabled = tracer.bytes();
  tracer->disable();
  return only_offset_of<char>(enabled, 1, tracer.bytes(), 0);
}

// Reads a pattern_formatter's settings.
class formatter_reader {
 public:
  formatter_reader() {
    using spdlog::pattern_time_type;
    const specimen<spdlog::pattern_formatter> local("{pattern}", pattern_time_type::local, "{eol}");
    const specimen<spdlog::pattern_formatter> utc("{pattern}", pattern_time_type::utc, "{eol}");
    table_ = virtual_table_of(*local.operator->());
    const std::string plain = local.bytes();
    pattern_at_ = offset_of_string(plain, "{pattern}");
    eol_at_ = offset_of_string(plain, "{eol}");
    // The time type is stored right after the pattern and the line ending. Later members could
    // match by chance, so the search leaves them out.
    const std::size_t start =
        (std::max)(pattern_at_.value_or(0), eol_at_.value_or(0)) + sizeof(std::string);
    time_type_at_ = only_offset_of(plain.substr(0, start + 8), pattern_time_type::local,
                                   utc.bytes(), pattern_time_type::utc);

    local->add_flag<no_flag>('1').add_flag<no_flag>('2').add_flag<no_flag>('3');
    const std::string with_three = local.bytes();
    local->add_flag<no_flag>('4');
    flag_count_at_ = only_offset_of<std::size_t>(with_three, 3, local.bytes(), 4);
  }

  // Returns nothing unless `formatter` is a plain pattern_formatter without custom flags.
  [[nodiscard]] std::optional<line_pattern> read(const spdlog::formatter& formatter) const {
    const char* const bytes = reinterpret_cast<const char*>(&formatter);
    if (!pattern_at_ || !eol_at_ || !time_type_at_ || !flag_count_at_ ||
        (virtual_table_of(formatter) != table_ &&
         !is_exactly<spdlog::pattern_formatter>(formatter, "N6spdlog17pattern_formatterE")) ||
        load<std::size_t>(bytes + *flag_count_at_) != 0) {
      return {};
    }
    const auto string_at = [&](std::size_t at) {
      return *static_cast<const std::string*>(static_cast<const void*>(bytes + at));
    };
    const bool utc =
        load<spdlog::pattern_time_type>(bytes + *time_type_at_) == spdlog::pattern_time_type::utc;
    return line_pattern{string_at(*pattern_at_), string_at(*eol_at_),
                        utc ? line_pattern::utc : std::uint8_t{0}};
  }

 private:
  struct no_flag final : spdlog::custom_flag_formatter {
    void format(const spdlog::details::log_msg&, const std::tm&, spdlog::memory_buf_t&) override {}
    [[nodiscard]] std::unique_ptr<custom_flag_formatter> clone() const override {
      return std::make_unique<no_flag>();
    }
  };

  // Finds a std::string member by its text, which a short string stores inside the string object.
  static std::optional<std::size_t> offset_of_string(const std::string& bytes, const char* text) {
    const std::size_t at = bytes.find(text);
    const std::size_t inset = specimen<std::string>(text).bytes().find(text);
    if (at == std::string::npos || inset > at) return {};
    return at - inset;
  }

  const void* table_;
  std::optional<std::size_t> pattern_at_, eol_at_, time_type_at_, flag_count_at_;
};

}  // namespace logchute::detail
