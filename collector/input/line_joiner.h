// Joins the lines of a stack trace to the record that they follow.
#pragma once

#include <re2/re2.h>

#include <chrono>
#include <condition_variable>
#include <functional>
#include <future>
#include <memory>

#include "collector/input/line_parser.h"
#include "collector/platform/mutex.h"

namespace logchute {

// Decides whether a line continues the record before it.
class continuation_rule {
 public:
  // Knows indented lines, and the traces of Java, Python, JavaScript and .NET.
  continuation_rule() = default;
  // Every line that does not match `first_line` is a continuation. Throws logchute::error.
  explicit continuation_rule(const std::string& first_line);

  // Give it each line, in order.
  bool continues(const std::string& line);

 private:
  std::shared_ptr<const RE2> first_line_;
  bool in_python_traceback_ = false;
};

// A record is passed on when the next one starts, or when no line has come for half a second. So
// on_record() is also called on another thread, though never on two at once.
class line_joiner {
 public:
  // A line that would make a message longer than `longest` starts a new record.
  line_joiner(continuation_rule rule, std::size_t longest,
              std::function<void(const input_record&)> on_record);
  ~line_joiner();

  void add(input_record line);
  // Passes on the last record, and throws what on_record() has thrown on the other thread.
  void finish();

 private:
  using clock = std::chrono::steady_clock;

  void pass_on() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void run_timer();
  void stop_timer();

  continuation_rule rule_;
  const std::size_t longest_;
  const std::function<void(const input_record&)> on_record_;

  platform::mutex mutex_;
  std::condition_variable changed_;
  std::optional<input_record> held_ ABSL_GUARDED_BY(mutex_);
  clock::time_point first_line_at_ ABSL_GUARDED_BY(mutex_);
  clock::time_point deadline_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::future<void> timer_;  // last, so that its thread ends before the rest is destroyed
};

}  // namespace logchute
