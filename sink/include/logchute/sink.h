// The spdlog sink. It copies each record into a shared-memory queue and returns; `logchute collect`
// does the rest. Once a log call has returned, its record survives the death of either process.
//
//   auto sink = std::make_shared<logchute::sink>();   // or name a queue: ("shop")
//   spdlog::logger log("orders", sink);
//
// Any number of threads and loggers may share a sink, and it stays usable on both sides of a fork.
// A process's sinks for one queue share one mapping of it. A sink starts no thread and installs no
// signal handler. On Linux it keeps no descriptor, unless the queue is on overlayfs.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "logchute/detail/backtrace_entry.h"
#include "logchute/detail/checked_spdlog.h"
#include "logchute/detail/formatted_call.h"
#include "logchute/detail/formatters.h"
#include "logchute/detail/log_writer.h"
#include "logchute/detail/pattern_traits.h"
#include "logchute/queue.h"

namespace logchute {

namespace detail {

struct dispatch;
struct route;

// The virtual table of the logchute::sink that was most recently constructed or found by a log
// call. Comparing a sink's table with this pointer is a fast test for a logchute::sink.
inline std::atomic<const void*> known_sink_table{nullptr};

}  // namespace detail

struct sink_options : queue_options {
  // If set, this sink's records have the lowest priority on their way to network subscribers.
  bool low_priority = false;

  // This sink gets the records if the queue cannot be opened. If it is null, the constructor throws
  // in that case.
  spdlog::sink_ptr fallback;

  // Called once for each kind of trouble that the application may want to know about, such as
  // refused records. By default, the text goes to standard error. The sink's constructor or a log
  // call calls this function, which may itself log. The sink's destructor prints on standard error
  // instead.
  std::function<void(std::string_view)> on_notice;

  // A command such as {"logchute", "collect", "--file", "/var/log/app.log"}, started whenever the
  // queue has no collector. The sink adds `--queue` and `--transient`, so the collector exits after
  // the last writer. If the command fails, `on_notice` gets its error message.
  std::vector<std::string> start_collector;
};

// While this object exists, the records that its thread logs have low priority.
class low_priority {
 public:
  low_priority() noexcept { ++detail::this_thread.low_priority_depth; }
  low_priority(const low_priority&) = delete;
  low_priority& operator=(const low_priority&) = delete;
  ~low_priority() { --detail::this_thread.low_priority_depth; }
};

class sink final : public spdlog::sinks::sink {
 public:
  // Throws spdlog::spdlog_ex if the queue cannot be opened and there is no fallback.
  explicit sink(std::string_view queue = {}, sink_options options = {})
      : low_priority_(options.low_priority ? 1 : 0) {
    const std::string_view eol = spdlog::details::os::default_eol;
    std::string failure;
    writer_ =
        detail::log_writer::open(queue,
                                 {options, options.on_notice, options.start_collector,
                                  eol == "\r\n", spdlog_time_ns, spdlog::details::os::folder_seps},
                                 failure);
    if (!writer_) {
      if (!options.fallback) spdlog::throw_spdlog_ex(failure);
      fallback_ = std::move(options.fallback);
      detail::notify(options.on_notice, "logging to the fallback sink, because " + failure);
      return;
    }
    set_formatter(std::make_unique<spdlog::pattern_formatter>());
    detail::known_sink_table.store(detail::virtual_table_of(*this), std::memory_order_relaxed);
  }
  explicit sink(sink_options options) : sink({}, std::move(options)) {}

  void log(const spdlog::details::log_msg& message) override {
    detail::thread_state& caller = detail::this_thread;
    const detail::call_site site = site_of(message, caller);
    if (LOGCHUTE_UNLIKELY(detail::backtrace_entry::is_one(message) || caller.formatted != nullptr ||
                          (caller.context.innermost != nullptr && was_stored(message)) ||
                          !try_write_text(caller, site, message))) {
      log_slowly(message);
    }
  }

  // Only a fallback needs flushing: a record is safe in the queue once its call has returned. To
  // wait until the collector has written the records, call wait_for_files().
  void flush() override {
    if (fallback_) fallback_->flush();
  }

  void set_pattern(const std::string& pattern) override {
    set_formatter(std::make_unique<spdlog::pattern_formatter>(pattern));
  }

  void set_formatter(std::unique_ptr<spdlog::formatter> formatter) override {
    if (fallback_) return fallback_->set_formatter(std::move(formatter));
    const detail::pattern_traits traits = detail::traits_of(*formatter);
    const detail::line_style* style =
        traits.for_collector ? writer_->style_for(*traits.for_collector) : nullptr;
    formatters_.set(std::move(formatter), traits.stateless);
    style_.store(style, std::memory_order_release);
    settings_.store(detail::settings_of(style != nullptr ? style->id : no_style),
                    std::memory_order_relaxed);
  }

  // Waits until a collector has written all that was logged before the call. False if the time
  // runs out first.
  bool wait_for_files(std::chrono::nanoseconds timeout) {
    flush();
    return fallback_ || writer_->wait_for_files(timeout);
  }

  // How many of this sink's records were lost because the queue had no room, or because they went
  // to a deleted queue that no collector reads.
  [[nodiscard]] std::uint64_t refused() const noexcept {
    return fallback_ ? 0 : writer_->refused();
  }

 private:
  friend class crash_handler;
  friend class level_listener;
  friend struct detail::dispatch;
  friend struct detail::route;

  // Identifies this class's layout. Change the value whenever a member changes.
  static constexpr std::uint64_t this_layout = 0x6c6f'6763'6875'0005;
  static constexpr std::uint64_t no_style = 1;  // no line_style (stored pattern) has this id

  static std::string_view view(spdlog::string_view_t text) { return {text.data(), text.size()}; }
  static std::int64_t nanoseconds_of(spdlog::log_clock::time_point time) {
    return std::chrono::duration_cast<std::chrono::nanoseconds>(time.time_since_epoch()).count();
  }
  static std::int64_t time_of(const spdlog::details::log_msg& message) {
    return nanoseconds_of(message.time);
  }
  // Whether this message is a copy that spdlog stored earlier, as it does for dump_backtrace(). In
  // such a copy, the text directly follows the logger's name in memory.
  static bool was_stored(const spdlog::details::log_msg& message) {
    return message.logger_name.data() + message.logger_name.size() == message.payload.data();
  }
  static std::int64_t spdlog_time_ns() { return nanoseconds_of(spdlog::details::os::now()); }

  LOGCHUTE_ALWAYS_INLINE static detail::call_site site_of(const spdlog::details::log_msg& message,
                                                          const detail::thread_state& caller) {
    const spdlog::source_loc& place = message.source;
    const bool located = !place.empty();
    return {{},
            located ? place.filename : nullptr,
            located ? place.funcname : nullptr,
            located ? static_cast<int>(place.line) : 0,
            static_cast<std::uint8_t>(message.level),
            detail::call_site::preformatted,
            caller.reason == detail::format_reason::none ? detail::format_reason::member_call
                                                         : caller.reason};
  }

  [[nodiscard]] bool is_low_priority(const detail::thread_state& caller) const {
    return (low_priority_ | caller.low_priority_depth) != 0;
  }

  // Tries the fast path, thread_writer::try_write(), unless the thread has values in spdlog's
  // mapped diagnostic context (MDC).
  template <class... Call>
  [[nodiscard]] LOGCHUTE_ALWAYS_INLINE bool try_write(const detail::thread_state& caller,
                                                      const detail::call_site& site,
                                                      std::string_view names,
                                                      const Call&... call) const {
    return !LOGCHUTE_UNLIKELY(detail::has_mdc()) &&
           caller.try_write(settings_.load(std::memory_order_relaxed), site, names, call...);
  }

  [[nodiscard]] LOGCHUTE_ALWAYS_INLINE bool try_write_text(
      const detail::thread_state& caller, const detail::call_site& site,
      const spdlog::details::log_msg& message) const {
    return try_write(caller, site, {}, view(message.logger_name),
                     detail::thread_writer::given_origin{time_of(message), message.thread_id},
                     view(message.payload));
  }

  // Writes the call's format and arguments to the queue, for the collector to format. If that is
  // not possible, this writes nothing and returns the reason.
  LOGCHUTE_NEVER_INLINE detail::format_reason defer(const detail::log_call& call,
                                                    const detail::typed_format& format,
                                                    const detail::any_arguments& args,
                                                    bool same_verdict_each_time) const {
    const detail::line_style* style = style_.load(std::memory_order_acquire);
    if (style == nullptr) return detail::format_reason::custom_formatter;
    spdlog::memory_buf_t mdc;
    detail::append_mdc(mdc);
    const bool written =
        writer_->write(detail::this_thread, {call,
                                             *style,
                                             format.types,
                                             format.names,
                                             args,
                                             {mdc.data(), mdc.size()},
                                             same_verdict_each_time,
                                             detail::this_thread.low_priority_depth});
    return written ? detail::format_reason::none : detail::format_reason::size;
  }

  LOGCHUTE_NEVER_INLINE void log_slowly(const spdlog::details::log_msg& message) {
    if (fallback_) {
      if (fallback_->should_log(message.level)) fallback_->log(message);
      return;
    }
    detail::thread_state& caller = detail::this_thread;
    // A message from spdlog's backtrace was logged earlier, so the thread's current
    // logchute::context values do not apply to it.
    const detail::hidden_contexts hidden(caller.context, was_stored(message));
    detail::call_site site = site_of(message, caller);
    detail::log_call call{site,
                          view(message.logger_name),
                          time_of(message),
                          message.thread_id,
                          is_low_priority(caller),
                          {}};
    const auto try_defer = [&](const detail::typed_format& format,
                               const detail::any_arguments& args) {
      site.format = format.format;
      site.flags = 0;
      const bool written = defer(call, format, args, false) == detail::format_reason::none;
      site = site_of(message, caller);
      return written;
    };
    detail::formatted_call* const source = caller.formatted;
    if (detail::backtrace_entry::is_one(message)) {
      const detail::backtrace_entry entry(message);
      if (try_defer(entry.format, detail::any_arguments(entry))) return;
    } else if (source != nullptr && source->has_message(view(message.payload))) {
      const detail::portable_arguments* const portable = source->portable();
      if (portable != nullptr && try_defer({source->format(), portable->types, {}}, portable->args))
        return;
      site.format = source->format();
      call.fields = source->fields();
      if (call.fields.empty() && try_write_text(caller, site, message)) return;
    }
    const auto text = detail::pack_of(view(message.payload));
    const detail::format_reason obstacle =
        defer(call, {{}, text.types, {}}, detail::any_arguments(text), true);
    if (obstacle == detail::format_reason::none) return;

    if (obstacle == detail::format_reason::custom_formatter) site.reason = obstacle;
    spdlog::memory_buf_t mdc;
    detail::append_mdc(mdc);
    const auto write = [&](const detail::formatted_line& line) {
      writer_->write(caller, call, view(message.payload), &line, {mdc.data(), mdc.size()});
    };
    // If a formatter itself logs, that record gets the default pattern, which ends the recursion.
    if (has_default_line(call) || !formatters_.format(message, write)) {
      writer_->write(caller, call, view(message.payload), nullptr, {mdc.data(), mdc.size()});
    }
  }

  // Whether the call's line has spdlog's default pattern, so that the record need not store the
  // line.
  [[nodiscard]] bool has_default_line(const detail::log_call& call) const {
    const detail::line_style* style = style_.load(std::memory_order_acquire);
    return style != nullptr && style->pattern.pattern.empty() && !detail::has_mdc() &&
           call.logger.size() <= detail::log_writer::longest_logger_name;
  }

  // Another shared library may have built this sink with a different release of logchute. A log
  // call reads such a sink's members directly only if this value equals its own this_layout. This
  // must be the first member, so that every release finds it at the same offset.
  const std::uint64_t layout_ = this_layout;
  // A number that identifies this sink and its pattern. A thread's cached log call is valid only
  // while this number stays the same.
  std::atomic<std::uint64_t> settings_{detail::settings_of(no_style)};
  unsigned low_priority_;
  // The pattern that the collector applies, or null if the application must format each line.
  std::atomic<const detail::line_style*> style_{nullptr};
  std::unique_ptr<detail::log_writer> writer_;  // null while the fallback is in use
  spdlog::sink_ptr fallback_;
  detail::formatters formatters_;
};

// Makes and registers a logger, like spdlog::basic_logger_mt().
template <class Factory = spdlog::synchronous_factory>
std::shared_ptr<spdlog::logger> make_logger(const std::string& name, std::string_view queue = {},
                                            sink_options options = {}) {
  return Factory::template create<sink>(name, queue, std::move(options));
}

}  // namespace logchute
