// Rotation, compression, patterns and many files, with messages that differ as real ones do.
#include <fmt/format.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/rotating_file_sink.h>

#include <algorithm>
#include <csignal>
#include <random>
#include <thread>

#include "bench/harness.h"
#include "collector/base/compression.h"
#include "logchute/sink.h"
#include "shared/util/paths.h"

namespace logchute::bench {
namespace {

using arguments = std::vector<std::string>;
using sink_maker = std::function<spdlog::sink_ptr(const stage&, int logger)>;

struct traffic {
  int records = 4'000'000;
  int loggers = 1;
};

// Returns so many different messages that together they are far larger than zstd's window.
std::vector<std::string> varied_messages() {
  std::minstd_rand random(1);
  const auto below = [&](unsigned limit) { return random() % limit; };
  std::vector<std::string> messages;
  while (messages.size() < 30'000) {
    messages.push_back(
        fmt::format("GET /api/v2/orders/{} 200 in {}.{} ms from 10.0.{}.{} trace={:08x}",
                    below(900'000), below(40), below(10), below(8), below(256), random()));
    messages.push_back(fmt::format("order {} filled qty={} px={}.{:02} venue=XNAS", below(900'000),
                                   below(1000), below(400), below(100)));
    messages.push_back(fmt::format(
        "query took {} ms: SELECT id, state, total FROM orders WHERE customer = {} AND created > "
        "now() - interval '30 days' ORDER BY created DESC LIMIT {}",
        below(90), below(50'000), 10 * below(10)));
  }
  std::ranges::shuffle(messages, random);
  return messages;
}

void expect_lines_in_all(const stage& on, std::int64_t count) {
  std::int64_t found = 0;
  each_in_folder(on.folder.path(), [&](const std::string& path) {
    const std::string bytes = test::read_file(path);
    byte_buffer unpacked;
    const bool packed = path.ends_with(".zst") && decompress(bytes, 100 * MiB, unpacked);
    const std::string_view text = packed ? unpacked.view() : bytes;
    for (auto at = text.find('\n'); at != text.npos; at = text.find('\n', at + 1)) ++found;
  });
  if (found != count) throw std::runtime_error(fmt::format("{} lines, not {}", found, count));
}

// Returns the rate of logging, in millions of records a second. The loggers take turns, which is
// the worst order for their files.
double log_traffic(const stage& on, traffic load, const sink_maker& make_sink,
                   const std::function<void()>& finish) {
  const std::vector<std::string> messages = varied_messages();
  std::vector<spdlog::logger> loggers;
  loggers.reserve(load.loggers);
  for (int i = 0; i < load.loggers; ++i)
    loggers.emplace_back(fmt::format("app{}", i), make_sink(on, i));
  warm_memory(on);
  const auto start = clock::now();
  for (int i = 0; i < load.records; ++i)
    loggers[i % load.loggers].info(messages[i % messages.size()]);
  for (spdlog::logger& each : loggers) each.flush();
  finish();
  return load.records / seconds_since(start) / 1e6;
}

trial through_spdlog(const std::string& name, traffic load, const sink_maker& make_sink) {
  return {name, [=](const stage& on) {
            const double rate = log_traffic(on, load, make_sink, [] {});
            expect_lines_in_all(on, load.records);
            return rate;
          }};
}

enum class figure : std::uint8_t { rate_to_files, rate_to_exit, peak_memory };

trial through_collector(const std::string& name, traffic load, const arguments& options,
                        figure wanted = figure::rate_to_files) {
  return {name, [=](const stage& on) {
            const std::string file = load.loggers == 1 ? on.file : on.folder / "{logger}.log";
            test::process collector = on.start_collector(options, file);
            auto to = std::make_shared<sink>(on.queue.name());
            std::atomic<bool> watching = wanted == figure::peak_memory;
            double peak = 0;
            std::thread watcher([&] {
              for (; watching; std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
                peak = std::max(peak, private_mib(collector.pid()));
              }
            });
            const double rate = log_traffic(
                on, load, [&](const stage&, int) { return to; },
                [&] {
                  to->wait_for_files(std::chrono::minutes(1));
                  if (wanted == figure::rate_to_exit) collector.stop_with(SIGINT);
                });
            watching = false;
            watcher.join();
            if (collector.running()) collector.stop_with(SIGINT);
            expect_lines_in_all(on, load.records);
            return wanted == figure::peak_memory ? peak : rate;
          }};
}

}  // namespace

void rotation() {
  const arguments compressing{"--rotate-size", "100MiB", "--compress"};
  const std::string one_file = "one file";
  const std::string compressed = "rotated at 100 MiB and compressed";
  auto rate = compare(
      "End to end, varied messages", "M/s",
      {through_collector(one_file, {}, {}), through_collector(compressed, {}, compressing),
       through_collector("the same, until the last is compressed", {}, compressing,
                         figure::rate_to_exit),
       through_spdlog("spdlog rotating sink", {}, [](const stage& on, int) {
         return std::make_shared<spdlog::sinks::rotating_file_sink_mt>(on.file, 100 * MiB, 10);
       })});
  at_least("with compression, one file's rate", rate[compressed] / rate[one_file], 0.7);
}

void many_files() {
  const traffic load{.records = 1'000'000, .loggers = 1000};
  compare("End to end, 1,000 loggers into 1,000 files", "M/s",
          {through_collector("logchute", load, {}),
           through_collector("logchute, with all of them open", load, {"--max-open-files", "1000"}),
           through_spdlog("spdlog file sinks", load, [](const stage& on, int logger) {
             return std::make_shared<spdlog::sinks::basic_file_sink_mt>(on.file +
                                                                        std::to_string(logger));
           })});
  at_most("collector, peak private memory",
          through_collector("", {.loggers = 1000}, {}, figure::peak_memory).run(stage()), 128,
          " MiB");
}

void file_pattern() {
  const std::string pattern = "%Y-%m-%dT%H:%M:%S.%f %-5l [%t] %n: %v";
  const traffic load{.records = 2'000'000};
  compare("End to end, varied messages, with a pattern", "M/s",
          {through_collector("logchute, with --pattern", load, {"--pattern", pattern}),
           through_spdlog("spdlog file sink", load, [&](const stage& on, int) {
             auto file = std::make_shared<spdlog::sinks::basic_file_sink_mt>(on.file);
             file->set_pattern(pattern);
             return file;
           })});
}

}  // namespace logchute::bench
