// What the commands share. Each command is one file that defines one add_*() function.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "collector/base/exit_status.h"
#include "collector/base/option_set.h"
#include "collector/base/queue_choice.h"
#include "collector/render/renderer.h"
#include "logchute/queue.h"

namespace logchute {

struct command_spec {
  std::string name;
  std::string summary;
  std::string example;
  option_set options;
  std::function<int()> run;  // returns the exit status

  // A command without a summary is only for scripts, and --help does not list it.
  [[nodiscard]] bool hidden() const { return summary.empty(); }
};

// Declares one command: its options, and then what it does.
class command : public option_set {
 public:
  command(std::vector<command_spec>& all, command_spec spec) : all_(all), spec_(std::move(spec)) {}

  void on_run(std::function<int()> run) {
    spec_.options = static_cast<const option_set&>(*this);
    spec_.run = std::move(run);
    all_.push_back(std::move(spec_));
  }

 private:
  std::vector<command_spec>& all_;
  command_spec spec_;
};

using make_command = std::function<command(const std::string& name, const std::string& summary,
                                           const std::string& example)>;
std::vector<command_spec> all_commands();

void add_collect(const make_command& make);
void add_check(const make_command& make);
void add_run(const make_command& make);
void add_tail(const make_command& make);
void add_count(const make_command& make);
void add_show(const make_command& make);
void add_crashes(const make_command& make);
void add_send(const make_command& make);
void add_flush(const make_command& make);
void add_resend(const make_command& make);
void add_signal(const make_command& make);
void add_dump(const make_command& make);
void add_stat(const make_command& make);
void add_web(const make_command& make);
void add_level(const make_command& make);
void add_remove(const make_command& make);
void add_complete(const make_command& make);

}  // namespace logchute
