// Timing side by side: each trial runs in a process of its own, and the rounds are interleaved.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tests/support/files.h"
#include "tests/support/process.h"

namespace logchute::bench {

using clock = std::chrono::steady_clock;

double seconds_since(clock::time_point start);
double median(std::vector<double> values);
double cpu_seconds(std::int64_t pid);

// A fresh folder, queue and file name for one trial.
struct stage {
  bool queue_on_disk = false;
  test::temp_folder folder{};
  test::temp_queue queue{};
  std::string queue_name = queue_on_disk ? folder / "queue" : queue.name();
  std::string file = folder / "bench.log";

  // `logchute collect` with its defaults and these arguments, once it is running.
  [[nodiscard]] test::process start_collector(const std::vector<std::string>& more = {},
                                              const std::string& other_file = {}) const;
  // Like start_collector(), but the collector writes no file unless the arguments name one.
  [[nodiscard]] test::process start_collector_with(const std::vector<std::string>& arguments) const;
  [[nodiscard]] std::uint64_t lines_in_file() const;
  // Throws unless the file has that many lines.
  void expect_lines(std::uint64_t count) const;
};

double private_mib(std::int64_t pid);

// Memory that a virtual machine has left idle is slow to touch, which would hide every difference.
void warm_memory(const stage& on);

template <class Result>
struct basic_trial {
  std::string name;
  std::function<Result(const stage&)> run;
  bool queue_on_disk = false;
};
using trial = basic_trial<double>;
using wide_trial = basic_trial<std::vector<double>>;  // a trial with several results, one a column

// Runs each trial five times, and prints a table of the medians. Returns each trial's median by its
// name. compare_columns() returns the medians of the first column.
std::map<std::string, double> compare(const std::string& title, const std::string& unit,
                                      const std::vector<trial>& trials);
std::map<std::string, double> compare_columns(const std::string& title,
                                              const std::vector<std::string>& units,
                                              const std::vector<wide_trial>& trials);

// Prints a figure beside its target.
void at_least(const std::string& what, double figure, double target, const std::string& unit = "x");
void at_most(const std::string& what, double figure, double target, const std::string& unit = "x");

// The groups of benchmarks, which the command line chooses by name.
void call_cost();
void other_calls();
void two_threads();
void slow_calls();
void end_to_end();
void end_to_end_four();
void end_to_end_threads();
void on_disk();
void other_shapes();
void crash_loss();
void bare_queue();
void large_records();
void footprint();
void recovery();
void unwritten_records();
void json_lines();
void rotation();
void many_files();
void file_pattern();
void journal_four();

}  // namespace logchute::bench
