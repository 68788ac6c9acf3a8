// The interface to the compiled part of the sink. It uses no spdlog or fmt type, so one build works
// with whichever spdlog the application has.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "logchute/detail/argument_pack.h"
#include "logchute/detail/line_pattern.h"
#include "logchute/detail/thread_writer.h"
#include "logchute/queue.h"

namespace logchute::detail {

using notice_callback = std::function<void(std::string_view)>;

// Hands the text to `callback`, or prints it on standard error if there is none.
void notify(const notice_callback& callback, const std::string& text);

struct log_writer_options {
  queue_options queue;
  notice_callback on_notice;
  std::vector<std::string> start_collector;
  bool crlf = false;
  std::int64_t (*spdlog_time_ns)() = real_time_source::system_ns;  // it may be a coarse clock
  std::string_view folder_separators = "/";
};

// A pattern that the collector applies for one sink.
struct line_style {
  std::uint64_t id;      // unique among all sinks and patterns; never 0
  line_pattern pattern;  // its text is empty for the default pattern
};

// Describes a log call for the slow path, including the details that the fast path omits.
struct log_call {
  const call_site& site;
  std::string_view logger;
  std::optional<std::int64_t> time_ns;  // if empty, the current time is used
  std::size_t thread;
  bool low_priority;
  std::string_view fields;  // the fields that the application has made from the arguments
};

// A call whose line the collector will format.
struct deferred_call : log_call {
  const line_style& style;
  argument_types types;
  std::string_view names;  // each argument's name and a zero byte; empty if none has a name
  const any_arguments& args;
  std::string_view mdc;  // the MDC keys and values, each after its size in 4 bytes
  // Whether later calls from this site may skip the checks that this call has passed, and take the
  // fast path.
  bool same_verdict_each_time;
  unsigned low_priority_depth;  // how many low_priority scopes the thread is in
};

// A line that the application's formatter has made.
struct formatted_line {
  std::string_view text;
  std::size_t color_start = 0;
  std::size_t color_end = 0;
};

// A shared library may contain its own copy of logchute. These functions are virtual so that every
// caller uses the code, and the process-wide state, of the copy that made the sink.
class log_writer {
 public:
  // A longer name is cut, except in a line that the application has formatted.
  static constexpr std::size_t longest_logger_name = 1024;

  // On failure, returns null and puts the reason in `failure`.
  static std::unique_ptr<log_writer> open(std::string_view queue, log_writer_options options,
                                          std::string& failure);
  virtual ~log_writer() = default;

  // Returns a style that lives as long as this object. Returns null if this object has already been
  // given too many different patterns.
  virtual const line_style* style_for(const line_pattern& pattern) = 0;

  // Writes the call unformatted, for the collector to format. Returns false, having done nothing,
  // if the record does not fit in one block of the queue.
  virtual bool write(thread_state& caller, const deferred_call& call) = 0;
  // Writes a formatted record of any size. If `line` is null, the collector uses the default
  // pattern.
  virtual void write(thread_state& caller, const log_call& call, std::string_view message,
                     const formatted_line* line, std::string_view mdc) = 0;

  // write_crash() logs `text` as the crash handler's record, and notes in the queue how this
  // process is ending. `cause` is a signal's number, or on Windows an exception's code. The
  // function is safe in a signal handler: it allocates nothing, takes no lock, and waits for a
  // second at most.
  static constexpr std::size_t longest_crash_text = std::size_t{16} * 1024;
  virtual void write_crash(std::size_t thread, std::uint32_t cause,
                           std::string_view text) noexcept = 0;

  [[nodiscard]] virtual bool wait_for_files(std::chrono::nanoseconds timeout) = 0;
  [[nodiscard]] virtual std::uint64_t refused() const noexcept = 0;
  // Returns the queue's current file. Earlier results stay valid for as long as this object lives.
  [[nodiscard]] virtual const mapped_queue& queue() = 0;
  // Checks whether the queue's file has been deleted, as the first log call of each second does.
  virtual void check_queue() = 0;

  // Returns a number that differs between a process and its forked child.
  static std::uint32_t fork_count() noexcept;
};

}  // namespace logchute::detail
