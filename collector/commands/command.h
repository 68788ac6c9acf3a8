// What the commands share. Each command is one file that defines one add_*() function.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "collector/render/renderer.h"
#include "logchute/queue.h"
#include "shared/queue/mapped_queue.h"

namespace CLI {
class App;
}

namespace logchute {

constexpr int exit_failure = 1;
constexpr int exit_usage = 2;

// Thrown for wrong usage, which exits with 2. Any other logchute::error exits with 1.
class usage_error : public error {
 public:
  using error::error;
};

// Declares one command and its options. It keeps CLI11, which is slow to compile, in one file.
// Every variable must live until the command has run.
class command {
 public:
  struct parse_result {
    std::vector<std::string> literal;  // the arguments after "--"
    std::function<int()> run;
  };
  command(CLI::App& parent, parse_result& parsed, const std::string& name,
          const std::string& summary, const std::string& example);

  // `names` is like "-n,--lines", or a bare word for a positional argument. parse() is called for
  // each use of the option, and a logchute::error from it is reported as wrong usage.
  void option(const std::string& names, const std::string& value_name, const std::string& help,
              std::function<void(const std::string&)> parse);
  void flag(const std::string& names, bool& value, const std::string& help);
  void text(const std::string& names, const std::string& value_name, std::string& value,
            const std::string& help);
  // An option that may be repeated, or any number of positional arguments.
  void list(const std::string& names, const std::string& value_name,
            std::vector<std::string>& values, const std::string& help);
  void count(const std::string& names, std::uint64_t& value, const std::string& help);
  void size(const std::string& names, std::uint64_t& value, const std::string& help);
  void duration(const std::string& names, std::chrono::nanoseconds& value, const std::string& help);
  void level_option(const std::string& names, level& value, const std::string& help);
  void format_option(format& value);  // -o, --output

  // What the command does. It returns the exit status.
  void on_run(std::function<int()> run);

 private:
  CLI::App* app_;
  parse_result* parsed_;
  std::vector<std::string>* positionals_ = nullptr;
};

// --queue and --group, which every command takes.
struct queue_choice {
  void add_to(command& target);
  // Opens a queue that must exist. If it does not, the error names the user's active ones.
  [[nodiscard]] std::unique_ptr<mapped_queue> observe() const;
  // Names the user's active queues if this one exists, and has no reader, writer or record.
  static void mention_if_unused(const mapped_queue& queue);

  std::string name;
  queue_options options;
};

// "; your active queues are a, b", or nothing if there are none besides `except`.
std::string active_queues_hint(const queue_name& except);

// Any of spdlog's names for a level, in any letter case. Throws logchute::error.
level parse_level(std::string_view text);
format parse_format(std::string_view text);
// A whole number. Throws logchute::error.
std::uint64_t parse_count(std::string_view text);

using make_command = std::function<command(const std::string& name, const std::string& summary,
                                           const std::string& example)>;
// Runs the command that the arguments name, and returns its exit status.
int run_command_line(int count, const char* const* arguments,
                     const std::function<void(const make_command&)>& add_commands);

void add_collect(const make_command& make);
void add_run(const make_command& make);
void add_tail(const make_command& make);
void add_show(const make_command& make);
void add_send(const make_command& make);
void add_flush(const make_command& make);
void add_dump(const make_command& make);
void add_stat(const make_command& make);
void add_remove(const make_command& make);

}  // namespace logchute
