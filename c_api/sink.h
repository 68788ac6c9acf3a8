// What a logchute_sink is. Like logchute::sink, it is a thin layer over detail::log_writer, which
// does all the writing. Its functions throw; exports.cpp turns that into results for C.
#pragma once

#include "c_api/logger_table.h"
#include "logchute/detail/log_writer.h"

struct logchute_sink {
  logchute_sink(std::string_view queue, const logchute_options& options);

  // The level must be valid. An invalid field is left out: this throws after it writes the record.
  void write(const logchute_logger& logger, const logchute_call& call, std::string_view message);
  void listen_for_levels();
  // Gives a notice of the first log call that fails, since few programs check a log call's result.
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
  // A program can start a second copy of itself as its collector. That copy logs nothing, and there
  // this is null.
  const logchute::detail::line_style* style_ = nullptr;
  // The fast path uses a cached call only if its settings equal these. No line_style has the id 1,
  // so the fast path is never taken while `style_` is null.
  std::uint64_t settings_ = logchute::detail::settings_of(1);
  logchute::c_api::logger_table loggers_;

  // The value of log_writer::fork_count() when `watch_` was started, or -1 before that. A forked
  // child has a different count, and so sees that it must start its own `watch_`.
  std::atomic<std::int64_t> listening_process_ = -1;
  std::unique_ptr<logchute::detail::level_watch> watch_;  // last, since it uses the members above
};
