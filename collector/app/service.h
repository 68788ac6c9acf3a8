// Runs a collector for each queue in a configuration, and applies reloads to them.
#pragma once

#include <list>

#include "collector/app/collector.h"
#include "collector/config/configuration.h"

namespace logchute {

constexpr std::chrono::milliseconds poll_interval{500};

class service {
 public:
  // Throws queue_busy or file_in_use if another collector has a queue or a file. It first retries
  // for a moment, in case that collector has just been killed.
  explicit service(const configuration& wanted);

  // Call every poll_interval. Throws if the service cannot continue.
  void poll();
  [[nodiscard]] bool has_writers() const;
  // For `logchute run`, which has only one queue.
  [[nodiscard]] collector& first() { return members_.front().running; }

  // Applies the configuration that load() returns. On any failure, reports why and keeps the old
  // one.
  void reload(const std::function<configuration()>& load);

  // Waits up to --linger for the queues' writers to disconnect. A request to stop ends the wait.
  void linger();
  // Drains the queues. If a file cannot be written, reports that and ends the process with
  // `status_if_stuck`, since a thread in a hung write can never be joined.
  void finish(int status_if_stuck);

 private:
  struct member {
    explicit member(configuration::queue wanted) : initial(std::move(wanted)) {}
    void start();
    const configuration::queue initial;  // the settings before any reload
    collector running{initial};
    bool leaving = false;  // a reload removed this queue, and its last records are being written
  };

  void change_to(const configuration& wanted);

  std::chrono::nanoseconds linger_;
  std::list<member> members_;
};

}  // namespace logchute
