// `logchute send`: logs a message, the lines of standard input, or generated records.
#include <absl/strings/str_join.h>
#include <absl/time/clock.h>
#include <fmt/format.h>

#include <future>

#include "collector/base/line_splitter.h"
#include "collector/base/report.h"
#include "collector/commands/command.h"
#include "collector/input/line_joiner.h"
#include "collector/input/line_parser.h"
#include "collector/input/record_writer.h"
#include "collector/platform/terminal.h"
#include "logchute/sink.h"
#include "shared/util/units.h"
#include "shared/util/utf8.h"

namespace logchute {
namespace {

// Returns the next bytes of standard input. If none come by the joiner's deadline, first logs the
// record that the joiner holds back.
std::string wait_for_input(std::optional<line_joiner>& joiner) {
  const auto deadline = joiner ? joiner->deadline() : std::nullopt;
  if (!deadline) return platform::read_input();
  std::future<std::string> input = std::async(std::launch::async, platform::read_input);
  input.wait_until(*deadline);
  if (line_joiner::clock::now() >= *deadline) joiner->flush();
  return input.get();
}

// Logs plain text through a sink, as an application does. A sink cannot be given a process's name
// or fields, so records that have those are written to the sink's queue directly.
class send_target {
 public:
  send_target(const std::string& queue, const sink_options& options, const std::string& process)
      : sink_(queue, options),
        writer_(queue_name(queue), options, options.low_priority),
        renamed_(!process.empty()) {
    writer_.set_process(process.empty() ? platform::process_name() : process,
                        platform::process_id(), spdlog::details::os::thread_id());
  }

  // The longest message that is not cut.
  [[nodiscard]] std::size_t longest_message(std::string_view logger) const {
    return std::max<std::size_t>(writer_.longest_message(logger), 512) - sizeof(writer_extra);
  }

  void log(level severity, std::string_view logger, std::string_view message) {
    if (renamed_) return writer_.write({absl::GetCurrentTimeNanos(), severity, logger, message});
    sink_.log({logger, static_cast<spdlog::level::level_enum>(severity), message});
  }
  void log(const input_record& record) {
    writer_.write({record.time_ns.value_or(absl::GetCurrentTimeNanos()), record.severity,
                   record.logger, record.message, record.fields});
  }

  [[nodiscard]] std::uint64_t refused() const { return sink_.refused() + writer_.refused(); }

 private:
  sink sink_;
  record_writer writer_;
  bool renamed_;
};

struct send {
  queue_choice queue;
  std::string logger = "send";
  level severity = level::info;
  std::vector<std::string> words;
  std::optional<std::uint64_t> count;
  std::optional<std::uint64_t> size;
  sink_options options;
  std::string process;
  input_format input = input_format::text;
  bool multiline = false;
  std::optional<continuation_rule> first_line;

  bool has_mentioned_text = false;

  [[nodiscard]] input_record parse(const send_target& to, std::string_view line) const {
    return parse_line(line, input, {.severity = severity, .logger = logger},
                      to.longest_message(logger) / 2);
  }

  void log(send_target& to, const input_record& record) {
    if (!record.parsed && input != input_format::text) {
      // A blank line is a message in text, but only spacing in the other formats.
      if (record.message.find_first_not_of(" \t\r\n") == std::string::npos) return;
      if (!std::exchange(has_mentioned_text, true)) {
        report("a line is not in the format of --input; all such lines are logged as text");
      }
    }
    to.log(record);
  }

  void log(send_target& to, std::string_view line) {
    input == input_format::text ? to.log(severity, logger, line) : log(to, parse(to, line));
  }

  void log_lines(send_target& to) {
    std::optional<line_joiner> joiner;
    if (multiline || first_line) {
      joiner.emplace(first_line.value_or(continuation_rule()),
                     std::min<std::size_t>(to.longest_message(logger), MiB),
                     [&](const input_record& record) { log(to, record); });
    }
    bool first = true;
    const auto log_line = [&](std::string_view line) {
      if (std::exchange(first, false)) {
        if (line.starts_with("\xff\xfe") || line.starts_with("\xfe\xff")) {
          throw error(
              "standard input is UTF-16; convert it first, as with `iconv -f UTF-16 -t UTF-8`");
        }
        line = without_bom(line);
      }
      joiner ? joiner->add(parse(to, line)) : log(to, line);
    };
    line_splitter lines(log_line, [&] { return to.longest_message(logger); });
    for (std::string piece; !(piece = wait_for_input(joiner)).empty();) lines.add(piece);
    lines.finish();
    if (joiner) joiner->flush();
  }

  // Logs the records of --count and --size. Each starts with its number, or as many digits as fit.
  void log_generated(send_target& to) const {
    std::string message(size.value_or(100), 'x');
    const std::uint64_t records = count.value_or(1);
    const auto start = std::chrono::steady_clock::now();
    for (std::uint64_t i = 1; i <= records; ++i) {
      const fmt::format_int number(i);
      put(message.data(), {number.data(), std::min(number.size(), message.size())});
      if (number.size() < message.size()) message[number.size()] = ' ';
      to.log(severity, logger, message);
    }
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    const double rate = static_cast<double>(records) / std::max(took.count(), 1e-9);
    fmt::print("{} of {} in {:.3f} s: {:.0f} records/s, {:.1f} MB/s\n", count_of(records, "record"),
               format_size(message.size()), took.count(), rate,
               rate * static_cast<double>(message.size()) / 1e6);
  }

  void check_together() const {
    if ((count || size) && !words.empty()) {
      throw usage_error("--count and --size make up their own messages; leave the message out");
    }
    if (size > layout::max_record_size) {
      throw usage_error("--size: no queue takes a record over " +
                        format_size(layout::max_record_size));
    }
    if ((count || size) && input != input_format::text) {
      throw usage_error("--count and --size make up their own messages; leave --input out");
    }
    if ((multiline || first_line) && (count || size || !words.empty())) {
      throw usage_error("only the lines of standard input can be joined; give no other message");
    }
    if (process.size() > record_writer::longest_name) {
      throw usage_error("--process: the name is too long; use up to 255 bytes");
    }
  }

  int run() {
    check_together();
    options.group = queue.options.group;
    options.on_notice = report;
    send_target to(queue.name, options, process);
    if (count || size) {
      log_generated(to);
    } else if (words.empty()) {
      log_lines(to);
    } else {
      log(to, absl::StrJoin(words, " "));
    }
    if (to.refused() == 0) return 0;
    throw error("the queue refused " + count_of(to.refused(), "record"));
  }
};

when_full parse_when_full(const std::string& text) {
  using enum when_full;
  return parse_choice<when_full>(text, "choice",
                                 {{"wait", wait}, {"block", block}, {"drop", drop}});
}

input_format parse_input_format(const std::string& typed) {
  using enum input_format;
  return parse_choice<input_format>(typed, "format",
                                    {{"text", text}, {"json", json}, {"logfmt", logfmt}});
}

}  // namespace

command_body declare_send(option_set& target) {
  const auto self = std::make_shared<send>();
  self->queue.add_to(target);
  target.option("--logger", "NAME", "The logger's name (default send)",
                [self](const std::string& typed) { self->logger = typed; });
  target.level_option("-l,--level", self->severity, "The level (default info)");
  target.text("--process", "NAME", self->process, "The process's name (default logchute)");
  target.parsed("--input", "FORMAT", self->input, parse_input_format,
                "text (the default); or json or logfmt, for a time, level, logger and fields");
  target.flag("--multiline", self->multiline, "Join the lines of a stack trace into one record");
  target.option("--first-line", "RE", "Join each line that does not match to the one before",
                [self](const std::string& typed) { self->first_line.emplace(typed); });
  target.flag("--low-priority", self->options.low_priority, "Give way to other records in tails");
  target.parsed("--when-full", "CHOICE", self->options.when_full, parse_when_full,
                "wait (up to 5s; the default), block or drop");
  target.parsed("--count", "N", self->count, parse_count,
                "Log this many made-up records, and report the rate");
  target.parsed("--size", "SIZE", self->size, parse_size,
                "The size of each made-up record (default 100)");
  target.list("message", "MESSAGE...", self->words, "The message");
  return [self] { return self->run(); };
}

}  // namespace logchute
