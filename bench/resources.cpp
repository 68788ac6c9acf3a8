// Measures the memory and CPU time that logchute uses, and how fast it recovers from a failure.
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "bench/harness.h"
#include "bench/workloads.h"
#include "logchute/logger.h"

namespace logchute::bench {
namespace {

using namespace std::chrono_literals;

double peak_collector_mib(const stage& on, std::size_t size, int count) {
  const test::process collector = on.start_collector();
  test::process writer([&] {
    const auto to = std::make_shared<sink>(on.queue.name());
    spdlog::logger log("bench", to);
    const std::string text(size, 'x');
    for (int i = 0; i < count; ++i) log.info(text);
    return to->wait_for_files(1min) ? 0 : 1;
  });
  double peak = 0;
  for (; writer.running(); std::this_thread::sleep_for(2ms)) {
    peak = std::max(peak, private_mib(collector.pid()));
  }
  on.expect_lines(count);
  return peak;
}

}  // namespace

void footprint() {
  fmt::print("\nFootprint\n");
  const stage on;
  const test::process collector = on.start_collector();
  const double before = private_mib(::getpid());
  const auto to = std::make_shared<sink>(on.queue.name());
  spdlog::logger log("bench", to);
  for (int i = 0; i < 1'000'000; ++i) log.info("order {} filled", i);
  to->wait_for_files(1min);
  at_most("application, private memory added", private_mib(::getpid()) - before, 1, " MiB");

  std::this_thread::sleep_for(3s);
  const double own = cpu_seconds(::getpid());
  const double its = cpu_seconds(collector.pid());
  std::this_thread::sleep_for(10s);
  at_most("application, idle CPU", (cpu_seconds(::getpid()) - own) * 10, 0.005, "%");
  at_most("collector, idle CPU", (cpu_seconds(collector.pid()) - its) * 10, 0.1, "%");

  at_most("collector, peak private memory, 40 M records",
          peak_collector_mib(stage(), 100, 40'000'000), 128, " MiB");
  at_most("the same with records of 64 MiB", peak_collector_mib(stage(), 64 << 20, 16), 128 + 64,
          " MiB");
}

void unwritten_records() {
  const auto cost_at = [](const std::string& least_level) {
    return [least_level](const stage& on) {
      constexpr std::int64_t count = 4'000'000;
      const test::process collector = on.start_collector({"--level", least_level});
      const auto to = std::make_shared<sink>(on.queue.name());
      logger log("bench", to);
      log.set_level(spdlog::level::debug);
      const std::string venue = "XNAS";
      warm_memory(on);
      const double before = cpu_seconds(collector.pid());
      for (std::int64_t i = 0; i < count; ++i) log.debug(FOUR_FORMAT, FOUR_ARGUMENTS);
      to->wait_for_files(1min);
      const double used = cpu_seconds(collector.pid()) - before;
      on.expect_lines(least_level == "debug" ? count : 0);
      return used * 1e9 / count;
    };
  };
  auto cost = compare("The collector's CPU time for a debug record", "ns",
                      {{"written", cost_at("debug")}, {"taken by no output", cost_at("info")}});
  at_most("taken by no output: written", cost["taken by no output"] / cost["written"], 0.5);
}

void recovery() {
  const auto first_byte = [](const stage& on) {
    sink_options options;
    options.on_notice = [](std::string_view) {};
    const auto to = std::make_shared<sink>(on.queue.name(), options);
    spdlog::logger log("bench", to);
    const std::string text(100, 'x');
    std::uint64_t logged = 0;
    for (; to->refused() == 0; ++logged) log.info(text);

    const auto start = clock::now();
    test::process collector(
        {LOGCHUTE_PROGRAM, "collect", "-q", on.queue.name(), "--file", on.file});
    for (std::error_code missing; std::filesystem::file_size(on.file, missing) == 0 || missing;) {
      if (!collector.running()) throw std::runtime_error(collector.err());
      std::this_thread::sleep_for(1ms);
    }
    const double seconds = seconds_since(start);
    collector.stop_with(SIGINT);
    on.expect_lines(logged);  // the last line is the loss notice for the one refused record
    return seconds;
  };
  const auto takeover = [](const stage& on) {
    test::process active = on.start_collector();
    const test::process standby(
        {LOGCHUTE_PROGRAM, "collect", "--standby", "-q", on.queue.name(), "--file", on.file});
    const auto to = std::make_shared<sink>(on.queue.name());
    std::this_thread::sleep_for(500ms);
    const auto start = clock::now();
    active.stop_with(SIGKILL);
    spdlog::logger("bench", to).info("after");
    to->wait_for_files(1min);
    on.expect_lines(1);
    return seconds_since(start);
  };
  const std::string full = "start to first write, with a full 512 MiB queue";
  const std::string standby = "SIGKILL to the standby's first write";
  auto seconds = compare("Recovery", "s", {{full, first_byte}, {standby, takeover}});
  at_most("the slower", std::max(seconds[full], seconds[standby]), 1, " s");
}

}  // namespace logchute::bench
