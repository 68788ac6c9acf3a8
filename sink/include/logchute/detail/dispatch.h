// Sends a log call straight to a logchute::sink if possible, and otherwise through spdlog. The
// direct path needs two things: route.h must find the sink, and the collector must print the call
// as this program would.
//
// To "defer" a call is to store its format and arguments, so that the collector formats it. A
// "simple" argument is a number, a bool, a character, a string or a void pointer. A format or a
// value is "portable" if the collector is sure to print it as this program would.
#pragma once

#include <array>
#include <optional>
#include <tuple>
#include <utility>

#include "logchute/detail/erased_arguments.h"
#include "logchute/detail/route.h"
#ifndef SPDLOG_USE_STD_FORMAT
#include "logchute/detail/prepared_argument.h"
#endif

namespace logchute::detail {

struct dispatch {
  // Logs a finished message, which is not a format. `flags` become call_site::flags.
  LOGCHUTE_ALWAYS_INLINE static void log_text(spdlog::logger& to, spdlog::source_loc place,
                                              spdlog::level::level_enum severity, int flags,
                                              spdlog::string_view_t message) {
    log_message(to, site_of(place, severity, {}, flags | call_site::preformatted),
                sink::view(message));
  }

  template <class... Args>
  LOGCHUTE_ALWAYS_INLINE static void log(spdlog::logger& to, spdlog::source_loc place,
                                         spdlog::level::level_enum severity, int flags,
                                         spdlog::format_string_t<Args...> format, Args&&... args) {
#ifndef SPDLOG_USE_STD_FORMAT  // the collector uses fmt, which prints some numbers differently
    if constexpr (sizeof...(Args) <= max_arguments && (is_simple<Args> && ...)) {
      log_simple(to, site_of(place, severity, text_of(format), flags), simplified(args)...);
    } else if constexpr (sizeof...(Args) <= max_arguments) {
      log_mixed(to, site_of(place, severity, text_of(format), flags), std::forward<Args>(args)...);
    } else
#endif
    {
      if (!to.should_log(severity) && !to.should_backtrace()) return;
      format_here(to, site_of(place, severity, text_of(format), flags), format_reason::format,
                  argument_names<plain_t<Args>...>(args...).view(),
                  erased(std::forward<Args>(args)...));
    }
  }

 private:
  // While this object lives, thread-local variables tell the sink why the application formatted the
  // current call itself, and which format and arguments the call had.
  class text_call_scope {
   public:
    text_call_scope(format_reason reason, formatted_call* call)
        : outer_reason_(std::exchange(this_thread.reason, reason)),
          outer_call_(std::exchange(this_thread.formatted, call)) {}
    text_call_scope(const text_call_scope&) = delete;
    text_call_scope& operator=(const text_call_scope&) = delete;
    ~text_call_scope() {
      this_thread.reason = outer_reason_;
      this_thread.formatted = outer_call_;
    }

   private:
    format_reason outer_reason_;
    formatted_call* outer_call_;
  };

  LOGCHUTE_ALWAYS_INLINE static call_site site_of(spdlog::source_loc place,
                                                  spdlog::level::level_enum severity,
                                                  spdlog::string_view_t format, int flags) {
    return {sink::view(format),
            place.filename,
            place.funcname,
            place.empty() ? 0 : place.line,
            static_cast<std::uint8_t>(severity),
            static_cast<std::uint8_t>(flags),
            format_reason::none};
  }
  static spdlog::source_loc place_of(const call_site& site) {
    return {site.file, site.line, site.function};
  }
  static spdlog::level::level_enum level_of(const call_site& site) {
    return static_cast<spdlog::level::level_enum>(site.level);
  }

  // The usual call --------------------------------------------------------------------------------

  // Tries the fast path. Returns true if the call is finished: it was written, or it is not wanted.
  template <class... Simple>
  LOGCHUTE_ALWAYS_INLINE static bool try_write(spdlog::logger& log, const call_site& site,
                                               std::string_view names, Simple... args) {
    if (LOGCHUTE_UNLIKELY(!log.should_log(level_of(site)))) return !log.should_backtrace();
    const sink* to = route::only_sink(log, site.level);
    return !LOGCHUTE_UNLIKELY(to == nullptr || route::has_more_to_do(log, site.level)) &&
           to->try_write(this_thread, site, names, std::string_view(logger_members::name_of(log)),
                         nullptr, args...);
  }

  LOGCHUTE_NEVER_INLINE static void log_message(spdlog::logger& log, const call_site& site,
                                                std::string_view message) {
    if (LOGCHUTE_UNLIKELY(!try_write(log, site, {}, message))) {
      log_message_slowly(log, site, message);
    }
  }

  // The rarer cases -------------------------------------------------------------------------------

  // Tries to leave formatting to the collector. Returns why the application must format the call
  // itself, or `none` if the call is finished: it was written, or it threw.
  LOGCHUTE_NEVER_INLINE static format_reason defer(spdlog::logger& log, const sink& to,
                                                   const call_site& site,
                                                   const typed_format& format,
                                                   const any_arguments& args,
                                                   bool same_verdict_each_time) {
    format_reason obstacle = format_reason::none;
    guarded(log, site, [&] {
      obstacle = to.defer({site,
                           logger_members::name_of(log),
                           {},
                           thread_id(),
                           to.is_low_priority(this_thread),
                           {}},
                          format, args, same_verdict_each_time);
      if (obstacle != format_reason::none) return;
      if (route::must_flush(log, site.level) && site.level != spdlog::level::off) log.flush();
      if (log.should_backtrace() && same_verdict_each_time &&
          (site.flags & call_site::preformatted) == 0) {
        backtrace_entry::push(log, place_of(site), level_of(site), format, args);
      }
    });
    return obstacle;
  }

  // Runs `action`. If `action` throws, calls the logger's error handler and returns false.
  template <class Action>
  static bool guarded([[maybe_unused]] spdlog::logger& log, [[maybe_unused]] const call_site& site,
                      Action action) {
#ifdef SPDLOG_NO_EXCEPTIONS
    action();
#else
    try {
      action();
    } catch (...) {
      logger_members::report_exception(log, place_of(site));
      return false;
    }
#endif
    return true;
  }

  // Handles a call that the logger's level rejects, but that spdlog's backtrace keeps. This also
  // sends the call to each logchute::sink of the logger, marked so that only a crash report shows
  // it.
  LOGCHUTE_NEVER_INLINE static void keep_for_report(spdlog::logger& log, call_site site,
                                                    std::string_view message) {
    site.format = {};
    site.flags |= call_site::preformatted | call_site::only_for_report;
    const auto args = pack_of(message.substr(0, longest_for_report));
    guarded(log, site, [&] {
      route::each_sink(log, site, [&](const sink& to) {
        to.defer({site, logger_members::name_of(log), {}, thread_id(), false, {}},
                 {{}, args.types, {}}, any_arguments(args), false);
      });
    });
  }
  static constexpr std::size_t longest_for_report = 1000;

  static std::size_t thread_id() {
#ifdef SPDLOG_NO_THREAD_ID
    return 0;
#else
    return spdlog::details::os::thread_id();
#endif
  }

  // Logs a finished message in spdlog's ordinary way.
  static void log_through_spdlog(spdlog::logger& log, const call_site& site, format_reason why,
                                 spdlog::string_view_t text, formatted_call* call = nullptr) {
    if (!log.should_log(level_of(site))) keep_for_report(log, site, sink::view(text));
    const text_call_scope scope(why, call);
    log.log(place_of(site), level_of(site), text);
  }

  LOGCHUTE_NEVER_INLINE static void log_message_slowly(spdlog::logger& log, const call_site& site,
                                                       std::string_view message) {
    const spdlog::string_view_t text(message.data(), message.size());
    const auto args = pack_of(message);
    const sink* to = route::find_sink(log, site);
    const format_reason obstacle =
        to != nullptr ? defer(log, *to, site, {{}, args.types, {}}, any_arguments(args), true)
                      : format_reason::other_sink;
    if (obstacle != format_reason::none) {
      log_through_spdlog(log, site, obstacle, text);
    } else if (log.should_backtrace()) {
      logger_members::backtrace_of(log).push_back(
          {place_of(site), logger_members::name_of(log), level_of(site), text});
    }
  }

  // Formats the call in the application, and logs it. Returns false if fmt rejects the format.
  LOGCHUTE_NEVER_INLINE static bool format_here(spdlog::logger& log, const call_site& site,
                                                format_reason why, std::string_view names,
                                                erased_arguments args,
                                                const portable_arguments* portable = nullptr) {
    return guarded(log, site, [&] {
      // A subclass of the logger may hide parts of the message, such as a password. Storing the
      // arguments as fields would reveal those parts, so the sink gets them only from a plain
      // logger.
      const bool is_plain = route::is_plain(log, site);
      formatted_call call(site.format, names, formattable(args), portable);
      std::optional<std::string_view> text;
      if (is_plain && portable == nullptr) text = call.try_format_in_pieces();
      spdlog::memory_buf_t whole;
      if (!text) {
        append_formatted(whole, site.format, args);
        text.emplace(whole.data(), whole.size());
      }
      if (is_plain) call.set_message(*text);
      log_through_spdlog(log, site, why, {text->data(), text->size()}, is_plain ? &call : nullptr);
    });
  }

  template <class Format>
  LOGCHUTE_ALWAYS_INLINE static spdlog::string_view_t text_of(const Format& format) {
#if (defined(SPDLOG_USE_STD_FORMAT) && __cpp_lib_format >= 202207L) || \
    (!defined(SPDLOG_USE_STD_FORMAT) && FMT_VERSION >= 100000)
    if constexpr (!std::is_same_v<Format, spdlog::string_view_t>) {
      return format.get();
    } else
#endif
    {
      return format;
    }
  }

#ifndef SPDLOG_USE_STD_FORMAT
  // Many call sites share each instance of this function, since the argument types are simplified.
  template <class... Simple>
  LOGCHUTE_NEVER_INLINE static void log_simple(spdlog::logger& log, const call_site& site,
                                               Simple... args) {
    if (LOGCHUTE_UNLIKELY(!(is_portable_value(args) && ...) ||
                          !try_write(log, site, {}, args...))) {
      log_simple_slowly(log, site, args...);
    }
  }

  template <class... Simple>
  LOGCHUTE_NEVER_INLINE static void log_simple_slowly(spdlog::logger& log, const call_site& site,
                                                      Simple... args) {
    if (!log.should_log(level_of(site)) && !log.should_backtrace()) return;
    const std::array<std::uint64_t, sizeof...(Simple)> values{bits_of(args)...};
    const typed_format format{site.format, types_of<Simple...>(), {}};
    const sink* to = route::find_sink(log, site);
    const format_verdict verdict = judge_format(format, values.data());
    const bool portable = verdict == format_verdict::portable && (is_portable_value(args) && ...);
    // Pack the arguments only when needed, because packing reads each C string to find its length.
    // A format that is not `portable` may print a C string as a pointer, and that pointer need not
    // point to text.
    std::optional<decltype(pack_of(args...))> pack;
    std::optional<portable_arguments> packed;
    const auto pack_now = [&] {
      return &packed.emplace(
          portable_arguments{format.types, any_arguments(pack.emplace(pack_of(args...)))});
    };
    const portable_arguments* const if_portable = portable ? pack_now() : nullptr;
    const auto defer_now = [&] {
      return defer(log, *to, site, format, (portable ? if_portable : pack_now())->args, portable);
    };

    format_reason obstacle = to != nullptr ? format_reason::format : format_reason::other_sink;
    if (to != nullptr && (portable || verdict == format_verdict::too_wide)) obstacle = defer_now();
    // If fmt rejects the format, the call still goes to the collector, which marks it as invalid.
    if (obstacle != format_reason::none &&
        !format_here(log, site, obstacle, {}, fmt::make_format_args(args...), if_portable) &&
        to != nullptr && !portable) {
      defer_now();
    }
  }

  // Calls with arguments that are not simple ------------------------------------------------------

  template <class... Args>
  LOGCHUTE_NEVER_INLINE static void log_mixed(spdlog::logger& log, const call_site& site,
                                              Args&&... args) {
    if (!log.should_log(level_of(site)) && !log.should_backtrace()) return;
    const argument_names<plain_t<Args>...> names(args...);
    format_reason obstacle = format_reason::other_sink;
    const sink* to = route::known_sink(log, site);
    if (LOGCHUTE_UNLIKELY(to == nullptr)) to = route::find_sink(log, site);
    if (to != nullptr) {
      obstacle = format_reason::none;
      guarded(log, site, [&] {
        obstacle = try_defer(log, *to, site, names.view(), std::index_sequence_for<Args...>{},
                             std::forward<Args>(args)...);
      });
    }
    if (obstacle != format_reason::none)
      format_here(log, site, obstacle, names.view(), erased(std::forward<Args>(args)...));
  }

  // Returns `none` if the call has been logged, or else why it must be formatted here.
  template <std::size_t... Index, class... Args>
  LOGCHUTE_ALWAYS_INLINE static format_reason try_defer(spdlog::logger& log, const sink& to,
                                                        const call_site& site,
                                                        std::string_view names,
                                                        std::index_sequence<Index...>,
                                                        Args&&... args) {
    if (to.style_.load(std::memory_order_relaxed) == nullptr)
      return format_reason::custom_formatter;
    const typed_format format{site.format, types_of<finished_t<Args>...>(), names};
    const known_call* const known = this_thread.find_call(
        to.settings_.load(std::memory_order_relaxed), site, logger_members::name_of(log), format);
    if (known == nullptr && judge_format(format, nullptr) != format_verdict::portable)
      return format_reason::format;

    std::array<std::string_view, sizeof...(Args)> specs;
    if constexpr ((std::is_same_v<prepared_t<Args>, text_place> || ...)) {
      known != nullptr && !known->has_specs ? specs.fill("") : find_specs(format, specs.data());
    }
    text_buffer texts;
    // With braces, the arguments are evaluated in order. `texts` may reallocate until the last
    // argument has been added, so finished() makes views into `texts` only after that.
    const std::tuple<prepared_t<Args>...> values{
        prepared(texts, specs[Index], without_name(std::forward<Args>(args)))...};
    const format_reason obstacle =
        (is_portable_value(finished(texts, std::get<Index>(values))) && ...)
            ? write_finished(log, to, site, format, finished(texts, std::get<Index>(values))...)
            : format_reason::format;
    if (LOGCHUTE_UNLIKELY(obstacle != format_reason::none)) {
      format_here(
          log, site, obstacle, names,
          erased(named_like(args, formatted_once(texts, std::get<Index>(values),
                                                 without_name(std::forward<Args>(args))))...));
    }
    return format_reason::none;
  }

  template <class... Finished>
  LOGCHUTE_NEVER_INLINE static format_reason write_finished(spdlog::logger& log, const sink& to,
                                                            const call_site& site,
                                                            const typed_format& format,
                                                            Finished... args) {
    if (try_write(log, site, format.names, args...)) return format_reason::none;
    const auto pack = pack_of(args...);
    return defer(log, to, site, format, any_arguments(pack), true);
  }
#endif
};

}  // namespace logchute::detail
