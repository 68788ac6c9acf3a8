// Combines the flags and the TOML file into the options of every queue.
#pragma once

#include <chrono>
#include <optional>

#include "collector/config/collector_options.h"
#include "collector/config/section.h"

namespace logchute {

// Options of the whole process, not of one queue.
struct service_options {
  std::chrono::nanoseconds linger = std::chrono::seconds(5);
  bool standby = false;
  bool transient = false;
};

struct configuration : service_options {
  struct queue : collector_options {
    section fixed;  // the settings that a reload cannot change
  };
  std::vector<queue> queues;  // at least one
};

class configuration_source {
 public:
  // `for_run` leaves out --standby and --transient, which `logchute run` does not use.
  void add_options(option_set& target, bool for_run = false);
  // Throws logchute::error if another file has already been named.
  void use_file(const std::string& path);
  [[nodiscard]] const std::string& file() const { return file_; }

  // Reads the file again, and throws for every error that can be found without creating or changing
  // anything. `unnamed` is the queue to use if neither the flags nor the file name one. `warn` says
  // whether to report settings that have no effect.
  [[nodiscard]] configuration load(const std::string& unnamed = "", bool warn = true) const;

 private:
  std::string file_;
  section flags_;
};

}  // namespace logchute
