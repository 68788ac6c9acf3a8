// Real processes for the tests. Each is killed, by its id, when its object goes.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/eventually.h"

namespace logchute::test {

struct launch {
  std::vector<std::string> environment;  // "NAME=value", on top of the test's own
  std::string input;                     // standard input
  std::string folder;                    // the current one, if empty
  std::string output_file;               // standard output goes here instead, if set
};

class process {
 public:
  explicit process(const std::vector<std::string>& command, const launch& how = {});
  // A fork of the test, which exits with what `body` returns, or with 99 if that throws.
  explicit process(const std::function<int()>& body, const launch& how = {});
  process(process&& other) noexcept;
  process& operator=(process&& other) noexcept;
  ~process();

  [[nodiscard]] pid_t pid() const { return pid_; }
  void signal(int number) const;

  bool running();
  // The exit status, or 128 plus the signal. Throws if it has not ended after two minutes.
  int wait();
  int stop_with(int signal_number);
  // Waits until it has been stopped by a signal, or has ended. True if stopped.
  bool wait_until_stopped();

  // What it has written so far.
  [[nodiscard]] std::string out() const;
  [[nodiscard]] std::string err() const;

 private:
  void start(const std::function<int()>& body, const launch& how);
  bool poll(int flags);

  pid_t pid_ = -1;
  int out_ = -1;
  int err_ = -1;
  std::optional<int> status_;
};

struct outcome {
  int status;
  std::string out;
  std::string err;
};

outcome run(const std::vector<std::string>& command, const launch& how = {});

}  // namespace logchute::test
