// Joins the lines of a stack trace to the record that they follow.
#pragma once

#include <re2/re2.h>

#include <chrono>
#include <functional>
#include <memory>

#include "collector/input/line_parser.h"

namespace logchute {

// Decides whether a line continues the record before it.
class continuation_rule {
 public:
  // Recognises indented lines, and the stack traces of Java, Python, JavaScript and .NET.
  continuation_rule() = default;
  // Every line that does not match `first_line` is a continuation. Throws logchute::error.
  explicit continuation_rule(const std::string& first_line);

  // Call this for every line, in order.
  bool continues(const std::string& line);

 private:
  std::shared_ptr<const RE2> first_line_;
  bool in_python_traceback_ = false;
};

// Holds each record back until a line starts the next record, or until flush() is called.
class line_joiner {
 public:
  using clock = std::chrono::steady_clock;

  // A line that would make a message longer than `longest` starts a new record.
  line_joiner(continuation_rule rule, std::size_t longest,
              std::function<void(const input_record&)> on_record)
      : rule_(std::move(rule)), longest_(longest), on_record_(std::move(on_record)) {}

  void add(input_record line);
  // Passes the record that is held back, if any, to on_record().
  void flush();
  // When to call flush() if no more lines have come. Empty if no record is held back.
  [[nodiscard]] std::optional<clock::time_point> deadline() const {
    return held_ ? std::optional(deadline_) : std::nullopt;
  }

 private:
  continuation_rule rule_;
  std::size_t longest_;
  std::function<void(const input_record&)> on_record_;
  std::optional<input_record> held_;
  clock::time_point first_line_at_;
  clock::time_point deadline_;
};

}  // namespace logchute
