// The sections that compare whole loggers, from the call to the file.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "bench/contender.h"

namespace logchute::bench {
namespace {

struct throughput {
  double records_per_second;
  double cpu_ns_per_record;  // in every thread and process
};

// From the first call until the file is complete.
throughput run_flat_out(const entrant& who, const stage& on, const workload& load,
                        std::int64_t records, int threads) {
  const auto logger = who.make(on, load);
  warm_memory(on);
  const auto cpu_used = [&] { return cpu_seconds(::getpid()) + logger->other_cpu_seconds(); };
  const double cpu_before = cpu_used();
  const auto start = clock::now();
  {
    std::vector<std::jthread> writers(threads);
    for (auto& writer : writers)
      writer = std::jthread([&] { logger->log(load, records / threads); });
  }
  logger->finish();
  const double seconds = seconds_since(start);
  const double cpu = cpu_used() - cpu_before;
  const std::int64_t logged = records / threads * threads;
  on.expect_lines(logged);
  return {static_cast<double>(logged) / seconds, cpu * 1e9 / static_cast<double>(logged)};
}

auto rates(const std::string& title, const std::vector<entrant>& entrants, const workload& load,
           int threads = 1, std::int64_t records = 4'000'000) {
  return compare_columns(
      "End to end, " + title, {"M/s", "ns of CPU a record"},
      trials_of<wide_trial>(entrants, [&](const entrant& who, const stage& on) {
        const throughput found = run_flat_out(who, on, load, records, threads);
        return std::vector{found.records_per_second / 1e6, found.cpu_ns_per_record};
      }));
}

trial bandwidth(const entrant& who, std::size_t size) {
  return {who.name, [&who, size](const stage& on) {
            const auto records = static_cast<std::int64_t>((512 << 20) / size);
            return run_flat_out(who, on, {.text = std::string(size, 'x')}, records, 1)
                       .records_per_second *
                   static_cast<double>(size) / 1e9;
          }};
}

}  // namespace

void end_to_end() {
  auto rate = rates("plain", with_quill({our_logger, ours, file_sink}), plain);
  at_least("the sink: the file sink's rate", rate[ours.name] / rate[file_sink.name], 4);
}

void end_to_end_four() {
  auto rate = rates(
      "four", with_quill({ordinary_macros, our_logger, ours, file_sink, flushed_file_sink}), four);
  at_least("the sink: the file sink's rate", rate[ours.name] / rate[file_sink.name], 1.5);
  at_least("the logger: the file sink's rate", rate[our_logger.name] / rate[file_sink.name], 3);
  if (!rate.contains("Quill")) return;
  at_least("the logger: Quill's rate", rate[our_logger.name] / rate["Quill"], 5);
  at_least("ordinary code: Quill's rate", rate[ordinary_macros.name] / rate["Quill"], 4);
}

void end_to_end_threads() {
  auto rate = rates("plain, 4 threads", {our_logger, ours, file_sink}, plain, 4);
  at_least("the sink: the file sink's rate", rate[ours.name] / rate[file_sink.name], 4);
}

void on_disk() {
  rates("plain, queue on disk", {with_queue_on_disk(ours)}, plain);
  rates("four, queue on disk", {with_queue_on_disk(our_logger)}, four);
}

void other_shapes() {
  const std::vector both{ours, file_sink};
  rates("plain, flushed by the application", {ours, flushed_file_sink}, plain, 1, 1'000'000);
  rates("plain, through spdlog's own thread", {ours, async_logger}, plain, 1, 1'000'000);
  rates("a thousand call sites", with_quill({ordinary_macros}),
        {.what = workload::kind::many_sites}, 1, 2'000'000);
  rates("10 bytes", both, {.text = std::string(10, 'x')});
  rates("plain, with a pattern", both, patterned, 1, 2'000'000);
  rates("plain, with a pattern, 4 threads", both, patterned, 4, 2'000'000);
  rates("plain, 64 threads", both, plain, 64, 2'000'000);
  for (const std::size_t size : {1 << 10, 20 << 10, 64 << 20}) {
    compare(fmt::format("End to end, records of {} KiB", size >> 10), "GB/s",
            {bandwidth(ours, size), bandwidth(file_sink, size)});
  }
}

void json_lines() {
  auto rate = rates("plain, as JSON", with_quill({ours}), {.json = true}, 1, 2'000'000);
  if (rate.contains("Quill")) at_least("Quill's rate", rate[ours.name] / rate["Quill"], 2);
}

void large_records() {
  constexpr std::size_t size = 1'048'000;  // writes of exactly 1 MiB hit a slow case in the kernel
  const trial write_alone{"write() alone", [](const stage& on) {
                            const std::string record(size, 'x');
                            const int fd =
                                ::open(on.file.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
                            warm_memory(on);
                            const auto start = clock::now();
                            double written = 0;
                            for (int i = 0; i < 512; ++i)
                              written += static_cast<double>(::write(fd, record.data(), size));
                            return written / seconds_since(start) / 1e9;
                          }};
  auto rate = compare("End to end, records of 1 MiB", "GB/s",
                      {bandwidth(ours, size), bandwidth(file_sink, size), write_alone});
  at_least("write()'s rate", rate[ours.name] / rate[write_alone.name], 0.5);
}

void crash_loss() {
  constexpr std::int64_t records = 1'000'000;
  const auto missing = [&](const entrant& who, const stage& on) {
    // This process kills itself. logchute's collector is its child, and is killed with it.
    test::process([&] {
      const auto logger = who.make(on, four);
      logger->log(four, records);
      return ::raise(SIGKILL);
    }).wait();
    if (who.name.starts_with("logchute")) on.start_collector({"--deaths", "off"}).stop_with(SIGINT);
    return static_cast<double>(records) - static_cast<double>(on.lines_in_file());
  };
  auto lost = compare("Missing after SIGKILL, of a million", "records",
                      trials_of<trial>(with_quill({ordinary_macros, our_logger, ours, file_sink,
                                                   flushed_file_sink, async_logger}),
                                       missing));
  at_most("lost", lost[ordinary_macros.name] + lost[our_logger.name] + lost[ours.name], 0, "");
}

}  // namespace logchute::bench
