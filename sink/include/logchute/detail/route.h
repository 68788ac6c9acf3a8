// Finds the logchute::sink to which a log call may go straight, without passing through spdlog.
//
// That is allowed if the logger is a plain spdlog::logger or a logchute::logger, and our sink is
// the only sink that wants the call's level.
#pragma once

#include <array>
#include <atomic>

#include "logchute/sink.h"

namespace logchute {

class logger;

namespace detail {

// The most recently seen virtual tables of spdlog::logger and of logchute::logger.
inline std::array<std::atomic<const void*>, 2> known_logger_tables{};
// The offset of the "enabled" flag in a spdlog::details::backtracer. It is set before any logger's
// virtual table is stored.
inline std::atomic<std::size_t> backtrace_flag_at{0};

struct route {
  // Returns the only sink that wants the call, if the logger and that sink have known types.
  // Otherwise returns null. Each call checks the logger's sinks again, because the application can
  // change them at any time through sinks().
  LOGCHUTE_ALWAYS_INLINE static sink* only_sink(const spdlog::logger& log, int severity) {
    if (LOGCHUTE_UNLIKELY(!is_known(log))) return nullptr;
    spdlog::sinks::sink* found = nullptr;
    for (const spdlog::sink_ptr& each : logger_members::sinks_of(log)) {
      if (severity < sink_members::level_of(*each)) continue;
      if (LOGCHUTE_UNLIKELY(found != nullptr)) return nullptr;
      found = each.get();
    }
    if (LOGCHUTE_UNLIKELY(found == nullptr ||
                          virtual_table_of(*found) !=
                              known_sink_table.load(std::memory_order_relaxed))) {
      return nullptr;
    }
    return static_cast<sink*>(found);
  }

  // Like only_sink(), but returns null if the logger's own level rejects the call.
  LOGCHUTE_ALWAYS_INLINE static sink* known_sink(const spdlog::logger& log, const call_site& site) {
    return log.should_log(static_cast<spdlog::level::level_enum>(site.level))
               ? only_sink(log, site.level)
               : nullptr;
  }

  // Whether writing the record is not enough, because the call must also go to the logger's
  // backtrace, or must flush the logger's other sinks.
  LOGCHUTE_ALWAYS_INLINE static bool has_more_to_do(spdlog::logger& log, int severity) {
    const char* const tracer = reinterpret_cast<const char*>(&logger_members::backtrace_of(log));
    const void* const flag = tracer + backtrace_flag_at.load(std::memory_order_relaxed);
    return static_cast<const std::atomic<bool>*>(flag)->load(std::memory_order_relaxed) ||
           must_flush(log, severity);
  }
  LOGCHUTE_ALWAYS_INLINE static bool must_flush(const spdlog::logger& log, int severity) {
    return LOGCHUTE_UNLIKELY(severity >= logger_members::flush_level_of(log)) &&
           logger_members::sinks_of(log).size() > 1;
  }

  // Like known_sink(), but also examines and remembers logger and sink types that are not known
  // yet.
  LOGCHUTE_NEVER_INLINE static sink* find_sink(const spdlog::logger& log, const call_site& site) {
    if (!log.should_log(static_cast<spdlog::level::level_enum>(site.level))) return nullptr;
    if (sink* known = only_sink(log, site.level)) return known;

    if (!learn_logger(log, site)) return nullptr;
    for (const spdlog::sink_ptr& each : logger_members::sinks_of(log)) {
      if (is_ours(*each)) remember(known_sink_table, virtual_table_of(*each));
    }
    return only_sink(log, site.level);
  }

  // Whether the logger hands each message to its sinks as it is, and on this thread.
  static bool is_plain(const spdlog::logger& log, const call_site& site) {
    return is_known(log) || learn_logger(log, site);
  }

  // Visits each logchute::sink of the logger, whatever its level.
  template <class Visit>
  static void each_sink(const spdlog::logger& log, const call_site& site, Visit visit) {
    if (!is_plain(log, site)) return;
    for (const spdlog::sink_ptr& each : logger_members::sinks_of(log)) {
      if (is_ours(*each)) visit(static_cast<const sink&>(*each));
    }
  }

 private:
  LOGCHUTE_ALWAYS_INLINE static bool is_known(const spdlog::logger& log) {
    const void* const table = virtual_table_of(log);
    return table == known_logger_tables[0].load(std::memory_order_acquire) ||
           table == known_logger_tables[1].load(std::memory_order_acquire);
  }

  static bool is_ours(const spdlog::sinks::sink& any) {
    return virtual_table_of(any) == known_sink_table.load(std::memory_order_relaxed) ||
           (is_exactly<sink>(any, "N8logchute4sinkE") &&
            static_cast<const sink&>(any).layout_ == sink::this_layout);
  }

  // Remembers the logger's virtual table. Returns false for a subclass, which may change or hide a
  // message before its sinks get it.
  static bool learn_logger(const spdlog::logger& log, const call_site& site) {
    // These statics are constant-initialised. A static that is initialised at run time has a lock,
    // on which a forked child or a signal handler could wait for ever.
    static std::atomic<const void*> plain_table{nullptr};
    static std::atomic<bool> has_backtrace_flag{false};
    if (plain_table.load() == nullptr) {
      if (const std::optional<std::size_t> flag_at = find_backtrace_flag()) {
        backtrace_flag_at = *flag_at;
        has_backtrace_flag = true;
      }
      plain_table = virtual_table_of(spdlog::logger(""));
    }
    const bool ours = (site.flags & call_site::from_our_logger) != 0 ||
                      is_exactly<logger>(log, "N8logchute6loggerE");
    if (!has_backtrace_flag || !(ours || virtual_table_of(log) == plain_table ||
                                 is_exactly<spdlog::logger>(log, "N6spdlog6loggerE"))) {
      return false;
    }
    remember(known_logger_tables[ours ? 1 : 0], virtual_table_of(log));
    return true;
  }

  // Stores `value` only if it differs, because every thread reads these variables' cache lines.
  template <class T>
  static void remember(std::atomic<T>& known, T value) {
    if (known.load(std::memory_order_relaxed) != value)
      known.store(value, std::memory_order_release);
  }
};

}  // namespace detail
}  // namespace logchute
