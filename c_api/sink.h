// Defines logchute_sink, the sink of the C API. Like logchute::sink, it is a thin layer over
// detail::log_writer, which does all the writing. Its functions throw exceptions, which exports.cpp
// turns into return values for C.
#pragma once

#include "c_api/logger_table.h"
#include "logchute/detail/log_writer.h"

struct logchute_sink {
  logchute_sink(std::string_view queue, const logchute_options& options);

  // The call's level must be valid. If a field is invalid, this function writes the record without
  // that field, and then throws.
  void write(const logchute_logger& logger, const logchute_call& call, std::string_view message);
  void listen_for_levels();
  // Reports the first failed log call to `on_notice_`, or else on standard error, because few
  // programs check a log call's result.
  void note_failed_call(const char* reason);

  [[nodiscard]] logchute::detail::log_writer& writer() const { return *writer_; }
  logchute_logger& logger(std::string_view name) { return loggers_.find_or_add(*this, name); }

 private:
  void write_slowly(const logchute::detail::call_site& site, std::string_view logger,
                    const logchute_call& call, std::string_view message);
  void write_large(logchute::detail::log_call& call, std::string_view message);

  logchute::detail::notice_callback on_notice_;
  std::atomic<bool> told_of_failed_call_ = false;
  std::unique_ptr<logchute::detail::log_writer> writer_;
  // The line pattern that the collector applies for this sink. A program can start a second copy of
  // itself as its collector. That copy logs nothing, and its `style_` is null.
  const logchute::detail::line_style* style_ = nullptr;
  // A number made from the id of `style_`. The fast path uses a cached log call only if the call
  // was cached with this number. No line_style has the id 1, so the fast path is never taken while
  // `style_` is null.
  std::uint64_t settings_ = logchute::detail::settings_of(1);
  logchute::c_api::logger_table loggers_;

  // The value of log_writer::fork_count() when `watch_` was started, or -1 before that. A forked
  // child has a different count, and so sees that it must start its own `watch_`.
  std::atomic<std::int64_t> listening_process_ = -1;
  std::unique_ptr<logchute::detail::level_watch> watch_;  // last, since it uses the members above
};
