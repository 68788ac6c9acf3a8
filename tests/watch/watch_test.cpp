// The status and its views: `logchute stat`, /status, /metrics, /health and the page's access.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <random>

#include "collector/client/connection.h"
#include "collector/server/routes.h"
#include "collector/status/metrics.h"
#include "collector/status/status_text.h"
#include "tests/support/queues.h"

namespace logchute::test {
namespace {

namespace json = boost::json;
using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class watching : public scene {
 protected:
  [[nodiscard]] json::value status_with(const json::value& of_collector) const {
    return make_status(*observe(name), of_collector);
  }
  [[nodiscard]] json::value stat() const { return json::parse(logchute({"stat", "--json"}).out); }

  // The body of a success, or the status and the body of a refusal.
  [[nodiscard]] std::string get(const std::string& path, const remote_options& remote = {}) const {
    try {
      std::string body;
      connection(queue_name(name), remote, {.path = path}, 2min).read_body([&](auto piece) {
        body += piece;
      });
      return body;
    } catch (const http::status_error& why) {
      return std::to_string(why.status()) + ' ' + why.what();
    }
  }
};

const char* const every_output = R"({
  "problems": ["the new configuration is wrong"],
  "files": [{"path": "a.log", "missed": 1, "problem": "a.log is stuck"}, {"path": "b", "missed": 0}],
  "journal": {"path": "j", "bytes": 2048, "limit_bytes": 4096, "missed": 20, "problem": "j is full"},
  "forwarders": [{"name": "os", "kind": "opensearch", "lag_records": 7, "lag_seconds": 1.5,
                  "sent": 9, "set_aside": 3, "lost": 300, "last_error": "503\u001b[2J",
                  "problem": "os is down"}],
  "subscribers": [{"peer": "pid 5", "backlog_bytes": {"high": 1, "normal": 2, "low": 3072},
                   "sent": 4, "missed": 6}]})";

TEST(writer_lines, give_the_share_of_formatted_calls_and_any_known_reason) {
  const json::value status = json::parse(R"({"writer_processes": [
    {"name": "a", "pid": 1, "deferred_calls": 6, "formatted_calls": 4, "format_reason": "size"},
    {"name": "b", "pid": 2, "deferred_calls": 999, "formatted_calls": 1, "format_reason": "new"},
    {"name": "c", "pid": 3, "deferred_calls": 5, "formatted_calls": 0}]})");
  EXPECT_THAT(absl::StrJoin(to_lines(json_view(status)), "\n"), HasSubstr(R"(a, process 1
               40% of its calls are formatted in the application
               cause: their records are larger than a block of the queue
               cure: log less in each call, or create the queue with a larger --block-size
             b, process 2
               under 1% of its calls are formatted in the application
             c, process 3
subscribers)"));
}

TEST_F(watching, every_view_shows_every_output) {
  const writer out(name);
  const reader in(name);
  const json::value status = status_with(json::parse(every_output));
  EXPECT_EQ(status.at("lost"), 321);
  EXPECT_EQ(status.at("problems"), json::value({"the new configuration is wrong", "a.log is stuck",
                                                "j is full", "os is down"}));
  EXPECT_EQ(status_with(status), status) << "a collector's answer is itself a whole status";

  const std::string text = absl::StrJoin(to_lines(json_view(status)), "\n");
  for (const char* part :
       {"problem      j is full", "1 missed by a.log", "20 missed by j", "300 unforwarded by os",
        "j, 2 KiB of 4 KiB", "9 sent, 3 set aside, 7 waiting, 1.5 s behind", R"(503\x1b[2J)",
        "pid 5: 4 sent, 6 missed; backlog 1 B high, 2 B normal, 3 KiB low"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
  const std::string metrics = to_metrics(json_view(status));
  for (const auto& [metric, rest] :
       http::pairs{{"problems", "} 4"},
                   {"output_up", R"(,output="b"} 1)"},
                   {"output_up", R"(,output="j"} 0)"},
                   {"lost_records_total", R"(,cause="unforwarded",output="os"} 300)"},
                   {"journal_bytes", "} 2048"},
                   {"forwarder_lag_seconds", R"(,output="os",kind="opensearch"} 1.5)"},
                   {"subscriber_backlog_bytes", R"(,sub_queue="low"} 3072)"}}) {
    EXPECT_THAT(metrics, HasSubstr(absl::StrCat("\nlogchute_", metric, "{queue=\"", name, "\"",
                                                rest, "\n")));
  }
}

TEST_F(watching, no_answer_from_a_collector_breaks_a_view) {
  const writer out(name);
  const json::array oddities{nullptr, -1, 1e300, "\x1b", true, json::array{1}, json::object()};
  std::mt19937 random(6);
  const std::function<void(json::value&)> spoil = [&](json::value& value) {
    if (random() % 8 == 0) {
      value = oddities[random() % oddities.size()];
    } else if (value.is_array()) {
      for (json::value& each : value.get_array()) spoil(each);
    } else if (value.is_object()) {
      for (auto& each : value.get_object()) spoil(each.value());
    }
  };
  for (int round = 0; round < 300; ++round) {
    json::value answer = json::parse(every_output);
    spoil(answer);
    const json::value status = status_with(answer);
    ASSERT_EQ(status.at("writers"), 1) << json::serialize(answer);
    ASSERT_THAT(to_lines(json_view(status)), testing::Each(Not(HasSubstr("\x1b"))));
    ASSERT_THAT(to_metrics(json_view(status)), HasSubstr("logchute_queue_used_bytes"));
  }
}

TEST(trend, rates_start_again_with_each_collector) {
  trend past;
  std::chrono::steady_clock::time_point now;
  const auto add = [&](int pid, int records) {
    const json::value status{{"used_bytes", records},
                             {"collector_pid", pid},
                             {"read_records", records},
                             {"read_bytes", 10 * records}};
    past.add(json_view(status), now += 2s);
  };
  add(1, 100);
  add(1, 300);
  add(1, 300);
  EXPECT_THAT(past.records_a_second, ElementsAre(100, 0));
  EXPECT_THAT(past.bytes_a_second, ElementsAre(1000, 0));
  add(2, 900);
  EXPECT_THAT(past.records_a_second, ElementsAre());
  add(2, 10);
  EXPECT_THAT(past.records_a_second, ElementsAre());
  EXPECT_THAT(past.used_bytes, ElementsAre(100, 300, 300, 900, 10));
  for (int i = 0; i < 100; ++i) add(2, 10);
  EXPECT_EQ(past.used_bytes.size(), trend::length);
  EXPECT_EQ(sparkline({0, 1, 500, 1000}), std::string(trend::length - 4, ' ') + "▁▂▅█");
}

TEST(screen, never_scrolls_and_says_what_it_leaves_out) {
  const strings lines{"é", std::string(50, 'x'), "c"};
  EXPECT_EQ(to_screen(lines, 5, 40), "\x1b[Hé\x1b[K\n" + lines[1] + "\x1b[K\nc\x1b[K\n\x1b[J");
  EXPECT_EQ(to_screen(lines, 3, 40), "\x1b[Hé\x1b[K\n(2 more; `logchute stat` prints all)\x1b[J");
}

TEST_F(watching, stat_lists_the_users_other_queues) {
  const temp_queue other;
  const writer here(name);
  const writer there(other.name(), {.limit = MiB});
  const std::string text = logchute({"stat"}).out;
  EXPECT_THAT(text, HasSubstr(other.name() + ": 1 writer, 0 B of 1 MiB, not collected"));
  EXPECT_THAT(text, Not(HasSubstr(name + ": ")));
  EXPECT_EQ(std::ranges::count(stat().at("other_queues").as_array(), json::string(other.name())),
            1);
}

TEST_F(watching, a_queue_near_its_limit_and_a_silent_reader_are_problems) {
  writer out(name, {.limit = MiB});
  const reader not_a_collector(name);
  while (out.write(std::string(1000, 'x')) && status(name).used_bytes < 850 * KiB) {
  }
  const outcome check = logchute({"stat", "--check", "--watch"});
  EXPECT_EQ(check.status, 1);
  EXPECT_THAT(check.out, HasSubstr("near its limit"));
  EXPECT_THAT(check.out, HasSubstr("does not answer"));
}

TEST_F(watching, watch_plots_the_rate_and_outlives_the_queue) {
  process collector = start_collector();
  process watch = start({"stat", "--watch"});
  ASSERT_TRUE(eventually([&] { return !watch.out().empty(); }));
  ASSERT_EQ(logchute({"send", "--count", "1000"}).status, 0);
  EXPECT_TRUE(eventually([&] { return watch.out().find("█") != std::string::npos; }));
  EXPECT_EQ(collector.stop_with(SIGINT), 0);
  ASSERT_TRUE(eventually([&] { return logchute({"remove"}).status == 0; }));
  EXPECT_TRUE(eventually(
      [&] { return watch.out().find("does not exist") != std::string::npos || !watch.running(); }));
  EXPECT_EQ(watch.stop_with(SIGINT), 0);
}

TEST_F(watching, stat_status_metrics_and_health_agree) {
  const std::string config = folder / "logchute.toml";
  write_file(config, "version = 1");
  const process collector = start_collector({"--config", config, "--journal", folder / "journal"});
  ASSERT_EQ(logchute({"send", "--count", "1000"}).status, 0);
  ASSERT_EQ(logchute({"tail", "--no-follow"}).status, 0);
  EXPECT_EQ(stat().at("read_records"), 1000);
  EXPECT_GT(stat().at("read_bytes").as_int64(), 100'000);
  EXPECT_EQ(json::parse(get("/status")).at("collector"), true);
  EXPECT_THAT(get("/metrics"), HasSubstr("read_records_total{queue=\"" + name + "\"} 1000\n"));
  EXPECT_THAT(get("/metrics"), HasSubstr("\nlogchute_journal_bytes{"));
  EXPECT_EQ(get("/health"), "ok\n");

  write_file(config, "no-such-key = 1");
  collector.signal(SIGHUP);
  ASSERT_TRUE(eventually([&] { return logchute({"stat", "--check"}).status == 1; }));
  EXPECT_EQ(stat().at("problems").as_array().size(), 1);
  EXPECT_THAT(get("/health"), testing::AllOf(StartsWith("503 "), HasSubstr("no-such-key")));
  EXPECT_THAT(get("/metrics"), HasSubstr("logchute_problems{queue=\"" + name + "\"} 1\n"));
}

TEST_F(watching, web_prints_one_address_whose_token_guards_all_but_the_empty_page) {
  const writer out(name);
  EXPECT_THAT(logchute({"web"}).err, HasSubstr("start `logchute collect"));
  const process collector = start_collector();
  const strings printed = lines_of(logchute({"web"}).out);
  const loopback_access loopback = open_loopback(queue_name(name), 2min);
  EXPECT_THAT(printed, ElementsAre("http://127.0.0.1:" + std::to_string(loopback.where.port) +
                                   "/#token=" + loopback.token));

  const remote_options browser{.where = loopback.where, .token_file = folder / "token"};
  write_file(browser.token_file, "wrong");
  EXPECT_THAT(get("/", browser), StartsWith("<!doctype html>"));
  EXPECT_THAT(get("/", browser), Not(HasSubstr(loopback.token)));
  for (const char* path : {"/records", "/records/1", "/search", "/counts", "/coverage", "/crashes",
                           "/status", "/metrics", "/health", "/page/../status"}) {
    EXPECT_THAT(get(path, browser), StartsWith("401 "));
  }
  write_file(browser.token_file, loopback.token);
  EXPECT_EQ(get("/health", browser), "ok\n");
}

TEST(browsers, are_refused_under_any_name_but_loopbacks) {
  for (const char* host : {"127.0.0.1:80", "LocalHost:8080", "localhost", "[::1]:9"}) {
    EXPECT_TRUE(routes::answer_browser({.path = "/", .host = host})) << host;
  }
  for (const char* host : {"", "example.org:80", "localhost.example.org", "127.0.0.1.x:1", "["}) {
    EXPECT_THROW((void)routes::answer_browser({.path = "/records", .host = host}),
                 http::status_error);
  }
}

}  // namespace
}  // namespace logchute::test
