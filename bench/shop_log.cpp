// Logs one of some realistic logs, as calls with arguments.
//
//   shop_log COUNT [LOG [formatted]]
//
// It prepares, prints a line, waits for one, and then logs as fast as it can. LOG is shop, storage,
// robot, game or four. With `formatted`, the messages reach the sink as text.
#include <fmt/format.h>
#include <logchute/logger.h>

#include <array>
#include <cmath>
#include <functional>
#include <iostream>
#include <map>
#include <random>
#include <vector>

#include "bench/workloads.h"

namespace {

using enum spdlog::level::level_enum;

// A list of log calls whose arguments are made in advance, so that only the logging is timed.
class script {
 public:
  script(std::shared_ptr<logchute::sink> to, bool formatted)
      : sink_(std::move(to)), formatted_(formatted) {}

  logchute::logger& logger(const std::string& name) {
    logchute::logger& found = loggers_.try_emplace(name, name, sink_).first->second;
    found.set_level(trace);
    return found;
  }

  template <class... Args>
  void add(const std::string& name, spdlog::level::level_enum level,
           spdlog::format_string_t<const Args&...> format, Args... args) {
    logchute::logger* to = &logger(name);
    if (formatted_) {
      calls_.emplace_back([=, text = fmt::vformat(format, fmt::make_format_args(args...))] {
        to->log(level, text);
      });
    } else {
      calls_.emplace_back([=] { to->log(level, format, args...); });
    }
  }

  // Whether the calls' text is far larger than a compressor's window, so repeats do not help it.
  [[nodiscard]] bool is_full() const { return calls_.size() >= 200'000; }

  void run(std::uint64_t count) const {
    while (count != 0) {
      for (auto each = calls_.begin(); each != calls_.end() && count != 0; ++each, --count)
        (*each)();
    }
  }

 private:
  std::shared_ptr<logchute::sink> sink_;
  bool formatted_;
  std::map<std::string, logchute::logger> loggers_;
  std::vector<std::function<void()>> calls_;
};

class dice {
 public:
  std::uint64_t any() { return random_(); }
  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }
  // Returns a random number below `limit`. Small numbers are far more common than large ones.
  std::uint64_t popular(std::uint64_t limit) { return below(below(limit) + 1); }
  double normal() { return normal_(random_); }

 private:
  std::mt19937_64 random_{1};
  std::normal_distribution<double> normal_;
};

// A busy web shop: a few statements, with random numbers, addresses and request ids.
void write_shop(script& log) {
  constexpr std::array<std::string_view, 6> paths{"/api/v2/cart",   "/api/v2/products",
                                                  "/api/v2/search", "/health",
                                                  "/api/v2/orders", "/static/app.js"};
  constexpr std::array<std::string_view, 4> tables{"orders", "customers", "stock", "payments"};
  dice d;
  for (std::uint64_t order = 7'000'000; !log.is_full();) {
    const std::uint64_t kind = d.below(100);
    if (kind < 35) {
      log.add("http", info, "GET {} {} {} bytes in {} ms from 10.4.{}.{} request={:08x}",
              paths[d.popular(6)], d.below(30) == 0 ? 404 : 200, d.popular(9000), d.popular(120),
              d.below(4), d.popular(250), d.below(1ULL << 32));
    } else if (kind < 60) {
      log.add("db", debug, "SELECT * FROM {} WHERE id = $1 returned {} rows in {:.1f} ms",
              tables[d.popular(4)], d.popular(20), static_cast<double>(d.popular(300)) / 10);
    } else if (kind < 80) {
      log.add("cache", debug, "{} for key product:{}",
              std::string_view(d.below(8) == 0 ? "miss" : "hit"), d.popular(50000));
    } else if (kind < 96) {
      log.add("orders", info, "order {} of customer {} filled: {} items, total {}.{:02} EUR",
              ++order, d.popular(100000), 1 + d.popular(9), d.popular(400), d.below(100));
    } else {
      log.add("payments", kind < 99 ? warn : err,
              "the gateway timed out after {} ms for order {}; attempt {} of 5", 3000 + d.below(40),
              order - d.popular(50), 1 + d.popular(5));
    }
  }
}

// A storage server: mostly strings, and ids that recur in the next few statements.
void write_storage(script& log) {
  dice d;
  std::vector<std::string> users(3000);
  for (std::string& name : users) {
    while (name.size() < 4 || d.below(4) != 0) name += static_cast<char>('a' + d.popular(26));
  }
  for (std::uint64_t offset = 1ULL << 33, part = 0; !log.is_full();) {
    const std::string& user = users[d.popular(users.size())];
    const std::string block = fmt::format("blk_{}", d.any() >> 2);
    const std::string peer = fmt::format("10.250.{}.{}:50010", d.below(16), d.below(200));
    const std::uint64_t size = d.below(3) == 0 ? d.below(1 << 26) : 1 << 26;
    log.add("namespace", info, "allocate {} for {}", block,
            fmt::format("/user/{}/job_{}/part-{:05}", user, 900 + part / 4000, part % 4000));
    ++part;
    log.add("transfer", debug, "receiving {} from {}", block, peer);
    if (d.below(40) == 0) {
      log.add("transfer", warn, "{} failed: {}", peer,
              std::string_view(d.below(2) == 0 ? "connection reset by peer" : "no route to host"));
      continue;
    }
    log.add("wal", trace, "append at {:#x}, sync={}", offset += 96 + 8 * d.popular(64),
            d.below(10) == 0);
    log.add("transfer", info, "received {} size={} owner={}", block, size, user);
    if (d.below(5) == 0) log.add("scanner", debug, "verification succeeded");
  }
}

// A robot's control loop: mostly floats, which change slowly, in a fixed order of statements.
void write_robot(script& log) {
  dice d;
  double x = 0, y = 0, heading = 0, volts = 25.2;
  for (std::uint64_t tick = 0; !log.is_full(); ++tick) {
    heading += d.normal() / 100;
    x += std::cos(heading) / 50;
    y += std::sin(heading) / 50;
    log.add("pose", debug, "tick={} x={:.3f} y={:.3f} heading={:+.4f}", tick, x, y, heading);
    log.add("imu", trace, "accel [{:7.3f}, {:7.3f}, {:7.3f}] m/s2", d.normal() / 20,
            d.normal() / 20, 9.81 + d.normal() / 20);
    for (int wheel = 0; wheel < 2; ++wheel) {
      log.add("motor", debug, "wheel {} at {} rpm, {} A, error {:.2e}", wheel, 1480 + d.below(40),
              static_cast<double>(300 + d.below(60)) / 100, d.normal() / 1000);
    }
    if (tick % 50 == 0) log.add("power", info, "battery {:.1f} V", volts -= 1e-3);
    if (d.below(200) == 0) log.add("planner", warn, "obstacle at {} m", 2 + d.normal() / 4);
  }
}

// A game server: a hundred rooms as loggers, and players' names, chat and positions.
void write_game(script& log) {
  dice d;
  const auto word = [&] {
    std::string text;
    while (text.size() < 2 || d.below(4) != 0) text += "etaoinshrdlucmfwypvbgk"[d.popular(22)];
    return text;
  };
  std::vector<std::string> words(2000), players(800);
  std::ranges::generate(words, word);
  std::ranges::generate(players, [&] { return word() + std::to_string(d.below(100)); });
  for (std::uint64_t frame = 0; !log.is_full(); frame += d.below(3)) {
    const std::size_t who = d.popular(players.size());
    const std::string room = fmt::format("room.{}", who % 100);
    if (const std::uint64_t kind = d.below(100); kind < 55) {
      log.add(room, debug, "frame {}: {} moved to ({}, {}) facing {}", frame, players[who],
              d.below(512), d.below(512), "NESW"[d.below(4)]);
    } else if (kind < 80) {
      log.add(room, info, "{} hit {} for {} damage, critical={}", players[who],
              players[(who + 100 * (1 + d.below(7))) % players.size()], 1 + d.popular(80),
              d.below(12) == 0);
    } else if (kind < 95) {
      std::string said = words[d.popular(words.size())];
      while (d.below(6) != 0) said += ' ' + words[d.popular(words.size())];
      log.add(room, info, "<{}> {}", players[who], said);
    } else {
      log.add("network", warn, "{} lags: rtt_ms={:.1f} loss={:.2f}%", players[who],
              150 + 40 * std::abs(d.normal()), std::abs(d.normal()));
    }
  }
}

void log_four(logchute::logger& log, std::int64_t count) {
  const std::string venue = "XNAS";
  for (std::int64_t i = 0; i < count; ++i) log.info(FOUR_FORMAT, FOUR_ARGUMENTS);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(script&)> logs{{"shop", write_shop},
                                                      {"storage", write_storage},
                                                      {"robot", write_robot},
                                                      {"game", write_game}};
  const std::string name = argc > 2 ? argv[2] : "shop";
  if (argc < 2 || (name != "four" && !logs.contains(name))) return 2;
  logchute::sink_options quiet;
  quiet.on_notice = [](std::string_view) {};
  script log(std::make_shared<logchute::sink>(quiet), argc > 3);
  if (name != "four") logs.at(name)(log);
  std::cout << "ready\n" << std::flush;
  std::cin.get();

  const std::int64_t count = std::stoll(argv[1]);
  name == "four" ? log_four(log.logger("bench"), count)
                 : log.run(static_cast<std::uint64_t>(count));
}
