// What the commands share. Each command is one file that defines one declare_*() function.
#pragma once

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

// Runs a command after its options have been parsed, and returns its exit status.
using command_body = std::function<int()>;

// Adds a command's options to `target`. The result owns the variables that those options set.
using command_declarer = command_body(option_set& target);
command_declarer declare_collect, declare_run, declare_check, declare_tail, declare_count,
    declare_show, declare_crashes, declare_send, declare_flush, declare_resend, declare_signal,
    declare_dump, declare_stat, declare_web, declare_level, declare_remove, declare_complete;

struct command_spec {
  std::string name;
  std::string summary;  // empty for a command that is only for scripts, which --help does not list
  std::string example;
  command_declarer* declare;

  // All the options, and the function that runs the command with their values.
  option_set options;
  command_body run = declare(options);
};

std::vector<command_spec> all_commands();

}  // namespace logchute
