// Logs a fatal signal or an uncaught exception, with the stack of the thread in which it happened.
//
//   auto sink = std::make_shared<logchute::sink>();
//   logchute::crash_handler handler(sink);
//
// The process then ends as it would have without the handler: an earlier handler is called, and the
// exit status and the core dump are the same. Link logchute::crash_handler.
#pragma once

#include <memory>
#include <utility>

#include "logchute/detail/crash_registration.h"
#include "logchute/sink.h"

namespace logchute {

// A thread that has overflowed its stack has no stack left on which to report the overflow. While
// this object lives, the thread that made it has a second stack for that report. Destroy the object
// in the same thread.
class signal_stack {
 public:
  // Throws logchute::error if there is no memory for the stack.
  signal_stack() : stack_(detail::share_signal_stack()) {}

 private:
  std::shared_ptr<void> stack_;
};

// One crash_handler covers every thread of the process, and its forked children. Any thread may
// create it. If several exist at once, each of their sinks gets the crash report.
class crash_handler {
 public:
  // If the sink could not open its queue and logs to its fallback sink, a crash is reported on
  // standard error.
  explicit crash_handler(std::shared_ptr<sink> target)
      : sink_(checked(std::move(target))), registration_(sink_->writer_.get()) {}
  // The next two constructors use the logger's first logchute::sink, and throw spdlog::spdlog_ex if
  // there is none.
  explicit crash_handler(const spdlog::logger& log) : crash_handler(sink_of(&log)) {}
  explicit crash_handler(const std::shared_ptr<spdlog::logger>& log)
      : crash_handler(sink_of(log.get())) {}
  // Throws spdlog::spdlog_ex if `target` is not a logchute::sink.
  explicit crash_handler(const spdlog::sink_ptr& target) : crash_handler(as_ours(target)) {}

 private:
  static std::shared_ptr<sink> as_ours(const spdlog::sink_ptr& any) {
    // The first test needs no RTTI. The second recognises a sink that another shared library made.
    const bool is_ours =
        any != nullptr && (detail::virtual_table_of(*any) == detail::known_sink_table.load() ||
                           detail::is_exactly<sink>(*any, "N8logchute4sinkE"));
    return is_ours ? std::static_pointer_cast<sink>(any) : nullptr;
  }

  static std::shared_ptr<sink> sink_of(const spdlog::logger* log) {
    if (log == nullptr) return nullptr;
    for (const spdlog::sink_ptr& each : log->sinks()) {
      if (std::shared_ptr<sink> found = as_ours(each)) return found;
    }
    return nullptr;
  }

  static std::shared_ptr<sink> checked(std::shared_ptr<sink> target) {
    if (target == nullptr) {
      spdlog::throw_spdlog_ex(
          "logchute::crash_handler needs a logchute::sink, or a logger that has one; no other sink "
          "can be used safely during a crash");
    }
    if (target->layout_ != sink::this_layout) {
      spdlog::throw_spdlog_ex(
          "logchute::crash_handler was given a sink from another release of logchute; make both in "
          "the same library");
    }
    return target;
  }

  std::shared_ptr<sink> sink_;  // keeps the queue open for `registration_`
  signal_stack stack_;
  detail::crash_registration registration_;
};

}  // namespace logchute
