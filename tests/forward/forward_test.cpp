// The parts of forwarding that need no backend. The Python tests beside this drive the command.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "collector/config/configuration.h"
#include "collector/forward/backoff.h"
#include "collector/forward/http_backend.h"
#include "collector/forward/progress.h"
#include "collector/forward/protobuf.h"
#include "collector/forward/set_aside.h"
#include "shared/util/hash.h"
#include "tests/support/queues.h"

namespace logchute::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<outgoing> numbered(std::uint64_t count) {
  std::vector<outgoing> records;
  for (std::uint64_t seq = 0; seq < count; ++seq) records.push_back({7, {.seq = seq}});
  return records;
}

TEST(forward_url, takes_the_forms_that_people_type) {
  const std::map<std::string, std::string> meant = {
      {"opensearch=http://es:9200/logs", "http://es:9200/logs"},
      {"ElasticSearch = HTTPS://ES/proxy/logs/_bulk/ ", "https://es:443/proxy/logs"},
      {"opensearch=http://[::1]:9200/logs?pipeline=a", "http://[::1]:9200/logs"},
      {"otlp=http://otel:4318/", "http://otel:4318/v1/logs"},
      {"otlp=https://otel/otlp/v1/logs", "https://otel:443/otlp/v1/logs"},
      {"syslog=loghost", "tcp://loghost:514"},
      {"syslog=loghost:601", "tcp://loghost:601"},
      {"syslog=tls://loghost", "tls://loghost:6514"}};
  for (const auto& [typed, text] : meant) EXPECT_EQ(parse_backend(typed).text(), text) << typed;
}

TEST(forward_url, names_what_is_wrong) {
  const std::map<std::string, std::string> cures = {
      {"http://es:9200/logs?a=b", "KIND=URL"},
      {"opensearch", "KIND=URL"},
      {"kafka=tcp://broker", "no such kind"},
      {"opensearch=es:9200/logs", "https://HOST:9200/INDEX"},
      {"opensearch=http://es:9200/", "names no index"},
      {"opensearch=http://es:9200/Logs", "write logs"},
      {"opensearch=http://es:99999/logs", "port"},
      {"opensearch=http://a%0d%0aX/logs", "not a host"},
      {"opensearch=http://ada:p/w@es/logs", "--forward-auth-file"},
      {"otlp=grpc://otel:4317", "grpc is not spoken"},
      {"syslog=udp://loghost", "udp is not spoken"}};
  for (const auto& each : cures) {
    EXPECT_THAT(error_of([&] { parse_backend(each.first); }), HasSubstr(each.second)) << each.first;
  }
}

class forward_tables : public testing::Test {
 protected:
  std::vector<forward_options> load(const std::string& text) {
    write_file(folder / "a.toml", "journal = 'j'\n" + text);
    write_file(folder / "auth", "token");
    configuration_source source;
    source.use_file(folder / "a.toml");
    return source.load().queues.front().forwarders;
  }
  std::string mistake_in(const std::string& table) {
    return error_of([&] { load("[[forward]]\n" + table); });
  }

  temp_folder folder;
};

TEST_F(forward_tables, inherit_the_keys_above_them) {
  const auto loaded = load(
      "forward-level = 'warn'\n"
      "[[forward]]\nurl = 'tcp://loghost'\nkind = 'syslog'\n"
      "[[forward]]\nkind = 'otlp'\nurl = 'https://otel'\nlevel = 'error'\nname = 'Main'\n");
  ASSERT_EQ(loaded.size(), 2U);
  EXPECT_EQ(loaded[0].name, "syslog-loghost-514");
  EXPECT_EQ(loaded[0].takes.least_level, level::warning);
  EXPECT_EQ(loaded[1].name, "main");
  EXPECT_EQ(loaded[1].takes.least_level, level::error);
}

TEST_F(forward_tables, name_their_mistakes) {
  const std::string otlp = "kind = 'otlp'\nurl = 'http://otel'\n";
  EXPECT_THAT(mistake_in("kind = 'otlp'"), HasSubstr("a.toml:2: this forwarder needs"));
  EXPECT_THAT(mistake_in(otlp + "auth-file = 'auth'"), HasSubstr("in the clear"));
  EXPECT_THAT(mistake_in(otlp + "ca = 'auth'"), HasSubstr("need TLS"));
  EXPECT_THAT(mistake_in(otlp + "name = '../x'"), HasSubstr("letters"));
  EXPECT_THAT(mistake_in(otlp + "[[forward]]\n" + otlp), HasSubstr("a name of its own"));
  EXPECT_THAT(mistake_in("kind = 'otlp'\nurl = 'https://otel'\nca = 'auth'"), HasSubstr("PEM"));
}

TEST(forward_credentials, become_headers_however_the_file_was_saved) {
  const auto headers = [](std::string_view text) { return parse_credentials(text, "f").headers; };
  EXPECT_EQ(headers("\xef\xbb\xbf\r\n ada:a b \r\n\r\n"), "Authorization: Basic YWRhOmEgYg==\r\n");
  EXPECT_EQ(headers("abc=="), "Authorization: Bearer abc==\r\n");
  EXPECT_EQ(headers("# ours\nApiKey abc\nX-Team: 7"), "Authorization: ApiKey abc\r\nX-Team: 7\r\n");
  EXPECT_THAT(error_of([&] { headers(" \n"); }), HasSubstr("f is empty"));
  EXPECT_THAT(error_of([&] { headers("ada\nsecret"); }), HasSubstr("more than one"));
  EXPECT_THAT(error_of([&] { headers("abc\nauthorization: x"); }), HasSubstr("more than one"));
  EXPECT_EQ(headers("abc\nX-Authorization: x"),
            "Authorization: Bearer abc\r\nX-Authorization: x\r\n");
  EXPECT_THAT(error_of([&] { headers({"a\0b\0", 4}); }), HasSubstr("UTF-8"));
}

TEST(forward_waits, retry_after_is_seconds_or_a_date_up_to_an_hour) {
  const auto now = std::chrono::system_clock::time_point(1'798'761'600s);  // 2027 begins
  EXPECT_EQ(parse_retry_after("120", now), 2min);
  EXPECT_EQ(parse_retry_after("Fri, 01 Jan 2027 00:00:30 GMT", now), 30s);
  EXPECT_EQ(parse_retry_after("9000000000000000000", now), 1h);
  for (const char* text : {"", "soon", "-5", "Thu, 31 Dec 2026 23:00:00 GMT"}) {
    EXPECT_EQ(parse_retry_after(text, now), 0s) << text;
  }
}

TEST(forward_waits, double_up_to_a_limit_differ_between_machines_and_obey_the_backend) {
  std::set<backoff::duration> last_waits;
  for (std::uint32_t seed = 1; seed <= 20; ++seed) {
    backoff waits(seed);
    for (backoff::duration limit = 100ms; limit < 100s; limit *= 2) {
      const backoff::duration most = std::min<backoff::duration>(limit, 10s);
      const backoff::duration wait = waits.next();
      EXPECT_TRUE(wait >= most / 2 && wait <= most);
    }
    last_waits.insert(waits.next());
    EXPECT_TRUE(waits.next(1min) >= 1min);
    waits.reset();
    EXPECT_TRUE(waits.next() <= 100ms);
  }
  EXPECT_EQ(last_waits.size(), 20U);
}

TEST(forward_delivery, settles_each_record_once_whatever_the_backend_does) {
  for (std::uint32_t seed = 1; seed <= 200; ++seed) {
    std::minstd_rand random(seed);
    const std::uint64_t count = 1 + random() % 100;
    const std::size_t most = 1 + random() % 100;
    const auto bad = [&](const outgoing& each) { return (each.item.seq + seed) % 17 == 0; };
    std::map<std::uint64_t, int> taken;
    const auto send = [&](std::span<const outgoing> records) -> answer {
      if (random() % 5 == 0) throw error("down");
      if (records.size() > most) return {send_result::too_large};
      answer given;
      for (std::size_t i = 0; i < records.size(); ++i) {
        if (bad(records[i]) || random() % 4 == 0) {
          given.exceptions.push_back(
              {i, bad(records[i]) ? send_result::refused : send_result::again});
        } else {
          ++taken[records[i].item.seq];
        }
      }
      return given;
    };
    const auto result = deliver(numbered(count), send, [](const retry_cause&) { return true; });
    ASSERT_TRUE(result);
    EXPECT_EQ(result->sent, taken.size());
    for (const refusal& each : result->refusals) taken[each.first.item.seq] += 100;
    for (const outgoing& each : numbered(count)) {
      ASSERT_EQ(taken[each.item.seq], bad(each) ? 100 : 1) << "seed " << seed;
    }
  }
}

TEST(forward_delivery, a_notice_has_another_id_than_the_record_whose_number_it_shares) {
  EXPECT_EQ((outgoing{0xabc, {.seq = 42}}.id()), "0000000000000abc-42-0");
  EXPECT_THAT((outgoing{0xabc, {.seq = 42, .lost = 1}}.id()), HasSubstr("0000000000000abc-42-0-"));
}

TEST(forward_delivery, a_number_that_comes_again_after_a_power_cut_has_another_id) {
  outgoing later{0xabc, {.seq = 42}};
  later.item.header.time_ns = 255;
  EXPECT_EQ(later.id(), "0000000000000abc-42-ff");
}

TEST(forward_progress, has_these_bytes_in_version_1) {
  const temp_folder folder;
  const progress reached{{0xabc, 2, 90}, {{0xabc, 1, 5}, {0xabc, 1, 7}, {0xabc, 2, 80}}, 60, 3, 4};
  progress ahead = reached;
  ahead.large.push_back({0xabc, 2, 90});
  save_progress(folder / "p", ahead);
  EXPECT_EQ(read_file(folder / "p"),
            "\n1 60 3 4 0000000000000abc-00000002-000000000000005a "
            "0000000000000abc-00000001-0000000000000005 7 "
            "0000000000000abc-00000002-0000000000000050 16711785674401112541");
  EXPECT_EQ(load_progress(folder / "p"), reached);
}

TEST(forward_progress, falls_back_on_the_step_before_one_that_was_cut_short) {
  const temp_folder folder;
  const std::string path = folder / "p";
  save_progress(path, {.sent = 1});
  const std::size_t first = read_file(path).size();
  save_progress(path, {.sent = 2});
  const std::string both = read_file(path);
  for (std::size_t size = 0; size < both.size(); ++size) {
    write_file(path, both.substr(0, size));
    EXPECT_EQ(load_progress(path).value_or(progress()).sent, size < first ? 0U : 1U);
    save_progress(path, {.sent = 3});
    EXPECT_EQ(load_progress(path).value_or(progress()).sent, 3U);
  }
}

TEST(forward_progress, stays_small_and_is_left_alone_if_a_later_release_wrote_it) {
  const temp_folder folder;
  progress reached{.next = {1, 1, 1'000'000}};
  for (reached.sent = 0; reached.sent < 500; ++reached.sent) {
    reached.large.push_back({1, 1, 100'000 + reached.sent});
    save_progress(folder / "p", reached);
  }
  --reached.sent;
  EXPECT_EQ(load_progress(folder / "p"), reached);
  EXPECT_LT(read_file(folder / "p").size(), 300 * KiB);

  write_file(folder / "p", "\n2 more " + std::to_string(hash("2 more")));
  EXPECT_THAT(error_of([&] { load_progress(folder / "p"); }), HasSubstr("later release"));
}

TEST(forward_set_aside, has_these_bytes_in_version_1_and_keeps_to_its_limit) {
  const temp_folder folder;
  const std::string path = folder / "refused";
  const outgoing first{0xabc, {.seq = 5, .logger = "db", .message = "a\nb"}};
  write_file(path, "{\"cut");
  set_aside(path, {{first, "\"no\""}, {first, "old", 2, "0000000000000abc-9"}});
  const std::string written = read_file(path);
  EXPECT_THAT(
      lines_of(written),
      ElementsAre("{\"cut",
                  "{\"version\":1,\"id\":\"0000000000000abc-5-0\",\"reason\":\"\\\"no\\\"\","
                  R"("seq":5,"time":"1970-01-01T00:00:00.000000000+00:00","level":"trace",)"
                  "\"logger\":\"db\",\"pid\":0,\"thread\":0,\"message\":\"a\\nb\"}",
                  R"({"version":1,"id":"0000000000000abc-5-0","reason":"old",)"
                  R"("last_id":"0000000000000abc-9","count":2})"));
  set_aside(path, {{first, "again"}}, {}, written.size());
  EXPECT_EQ(read_file(path + ".1"), written);
  EXPECT_EQ(lines_of(read_file(path)).size(), 1U);
}

TEST(forward_set_aside, a_line_of_version_1_gives_the_whole_record_back) {
  const temp_folder folder;
  const std::string line =
      R"({"version":1,"id":"f000000000000abc-5-3b9aca01","reason":"no","seq":5,)"
      R"("time":"1969-12-31T20:30:01.000000001-03:30","level":"warning","logger":"db","pid":7,)"
      R"("thread":8,"process":"shop","file":"a.cpp","line":9,"function":"f","message":"a\nb"})";
  const auto parsed = set_aside_record::parse(line);
  ASSERT_TRUE(parsed);
  set_aside(folder / "refused", {{parsed->get(), "no"}});
  EXPECT_EQ(read_file(folder / "refused"), line + '\n');

  EXPECT_FALSE(set_aside_record::parse(line.substr(0, line.size() - 1)));
  EXPECT_FALSE(set_aside_record::parse(R"({"version":2)" + line.substr(line.find(','))));
}

TEST(forward_proxy, no_proxy_matches_whole_domains_and_networks) {
  for (const char* list : {"*", "example.org", ".Example.ORG", "a, logs.example.org.", "a org",
                           "*.example.org", "a,*", "example.org:443"}) {
    EXPECT_TRUE(is_exempt_from_proxy({"logs.example.org", 443}, list)) << list;
  }
  for (const char* list :
       {"", ",", ".", "ample.org", "logs.example", "*ample.org", "example.org:80"}) {
    EXPECT_FALSE(is_exempt_from_proxy({"logs.example.org", 443}, list)) << list;
  }
  for (const char* list : {"192.0.2.130", "192.0.2.128/25", "::1,192.0.0.0/8", "192.0.2.130:443"}) {
    EXPECT_TRUE(is_exempt_from_proxy({"192.0.2.130", 443}, list)) << list;
  }
  for (const char* list : {"2.130", "192.0.2.0/25", "192.0.2.130/33", "192.0.2.130/", "::/0"}) {
    EXPECT_FALSE(is_exempt_from_proxy({"192.0.2.130", 443}, list)) << list;
  }
  for (const char* list : {"2001:DB8:0::/32", "[2001:db8::1]", "[2001:db8::1]:443"}) {
    EXPECT_TRUE(is_exempt_from_proxy({"2001:db8::1", 443}, list)) << list;
  }
  for (const char* list : {"2001:db8::2", "2001:db8::1:443", "[2001:db8::1]:80"}) {
    EXPECT_FALSE(is_exempt_from_proxy({"2001:db8::1", 443}, list)) << list;
  }
}

TEST(forward_protobuf, reads_what_it_writes_and_no_further_than_the_bytes_go) {
  std::string bytes;
  protobuf::message_writer out(bytes);
  const std::string text(300, 'x');
  out.message(2, [&] {
    out.fixed64(3, 1);
    out.number(1, UINT64_MAX);
    out.string(20, text);
  });
  const std::string_view inner = protobuf::find(bytes, 2).value_or(protobuf::value()).bytes;
  EXPECT_EQ(protobuf::find(inner, 1).value_or(protobuf::value()).number, UINT64_MAX);
  EXPECT_EQ(protobuf::find(inner, 20).value_or(protobuf::value()).bytes, text);
  for (std::size_t size = 1; size < bytes.size(); ++size) {
    EXPECT_FALSE(protobuf::find(bytes.substr(0, size), 2)) << size;
  }
}

}  // namespace
}  // namespace logchute::test
