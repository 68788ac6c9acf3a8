#include "collector/input/line_joiner.h"

#include <absl/time/clock.h>
#include <fmt/format.h>

#include "logchute/queue.h"

namespace logchute {
namespace {

constexpr std::chrono::milliseconds wait_for_next_line{500};
constexpr std::chrono::seconds wait_for_whole_record{5};

}  // namespace

continuation_rule::continuation_rule(const std::string& first_line)
    : first_line_(std::make_shared<RE2>(first_line, RE2::Quiet)) {
  if (first_line_->ok()) return;
  throw error(fmt::format("\"{}\" is not a regular expression: {}; the syntax is RE2's", first_line,
                          first_line_->error()));
}

bool continuation_rule::continues(const std::string& line) {
  if (first_line_) return !RE2::PartialMatch(line, *first_line_);
  static const RE2 part_of_trace(
      R"(^(?:Caused by:|During handling of the above exception|The above exception was the direct)"
      R"(|(?:[\w$]+\.)+[\w$]*(?:Exception|Error|Throwable)(?::|$)))",
      RE2::Latin1);
  if (line.empty() || line[0] == ' ' || line[0] == '\t') return true;
  // A Python traceback ends with one line that is not indented, which names the exception.
  const bool ends_traceback =
      std::exchange(in_python_traceback_, line.starts_with("Traceback (most recent call last):"));
  return ends_traceback || in_python_traceback_ || RE2::PartialMatch(line, part_of_trace);
}

void line_joiner::add(input_record line) {
  const bool continues = rule_.continues(line.parsed ? "-" : line.message) && !line.parsed;
  if (held_ && continues &&
      held_->fields.size() + held_->message.size() + line.message.size() < longest_) {
    held_->message.append("\n").append(line.message);
  } else {
    flush();
    if (!line.time_ns) line.time_ns = absl::GetCurrentTimeNanos();
    held_ = std::move(line);
    first_line_at_ = clock::now();
  }
  deadline_ = std::min(clock::now() + wait_for_next_line, first_line_at_ + wait_for_whole_record);
}

void line_joiner::flush() {
  std::optional<input_record> record = std::exchange(held_, std::nullopt);
  if (!record) return;
  // Blank lines belong to a record only if more of the record's text follows them.
  std::string& message = record->message;
  message.resize(
      std::min(message.size(), message.find('\n', message.find_last_not_of(" \t\n") + 1)));
  on_record_(*record);
}

}  // namespace logchute
