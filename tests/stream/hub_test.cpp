#include "collector/subscribe/hub.h"

#include <gtest/gtest.h>

#include <random>
#include <thread>

#include "collector/subscribe/record_loan.h"
#include "tests/stream/samples.h"
#include "tests/support/eventually.h"

namespace logchute::test {
namespace {

using namespace std::chrono_literals;

class streams : public testing::Test {
 protected:
  void log(const std::vector<sample>& samples) { hub_.publish(make_(samples)); }

  subscriber& join(const http::pairs& query) {
    const subscription request = subscription::from_query(query);
    const hub::admission admitted = hub_.subscribe(request, "test");
    note_ = admitted.note;
    return *admitted.joined;
  }

  static std::unique_ptr<receiver> drain(subscriber& from) {
    auto got = std::make_unique<receiver>();
    while (send(from, *got) == subscriber::state::busy) {
    }
    return got;
  }
  seq_list replayed(const http::pairs& query) { return drain(join(query))->seqs(); }

  stream_options options_{.large_size = KiB, .budget = MiB, .history = MiB};
  bool may_wait_ = false;
  stream_host host_{.queue = queue_name("/unused"),
                    .queue_identity = 7,
                    .first_seq = 1,
                    .history_file = [] { return "app.log"; },
                    .may_wait = [this] { return may_wait_; }};
  hub hub_{options_, host_};
  record_batch_maker make_;
  std::string note_;
};

TEST_F(streams, each_criterion_narrows_the_selection) {
  log({{.logger = "orders.eu", .time_ns = 1'000'000'000},
       {.message = "refund 42", .logger = "orders.us", .time_ns = 2'000'000'000},
       {.severity = level::error,
        .logger = "db",
        .time_ns = 3'000'000'000,
        .pid = 5,
        .process = "pool"}});
  EXPECT_EQ(replayed({{"topic", "orders.*"}}), (seq_list{1, 2}));
  EXPECT_EQ(replayed({{"topic", "orders.*"}, {"topic", "db"}, {"exclude", "*.eu"}}),
            (seq_list{2, 3}));
  EXPECT_EQ(replayed({{"level", "warn"}}), seq_list{3});
  EXPECT_EQ(replayed({{"grep", "^refund \\d+$"}}), seq_list{2});
  EXPECT_EQ(replayed({{"grep", "orders"}}), seq_list{});
  EXPECT_EQ(replayed({{"process", "5"}}), seq_list{3});
  EXPECT_EQ(replayed({{"process", "sh*"}}), (seq_list{1, 2}));
  EXPECT_EQ(replayed({{"since", "@2"}}), (seq_list{2, 3}));
  EXPECT_EQ(replayed({{"until", "@2"}}), (seq_list{1, 2}));
  EXPECT_EQ(replayed({{"topic", "orders.*"}, {"n", "1"}}), seq_list{2});
}

TEST_F(streams, no_filter_hides_a_loss) {
  subscriber& picky = join({{"topic", "none"}, {"grep", "nothing"}, {"since", "+1h"}});
  log({{}, {.lost = 5}});
  EXPECT_EQ(drain(picky)->lost(), 5);
}

TEST_F(streams, judging_a_whole_record_batch_gives_what_judging_each_record_would) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const auto name = [&, names = 1 + random() % 60] {
      return "text" + std::to_string(random() % names);
    };
    criteria wanted;
    if (random() % 2 == 0) wanted.topics = {name(), name() + "*"};
    if (random() % 3 == 0) wanted.excluded = {name()};
    if (random() % 3 == 0) wanted.least_level = level::info;
    if (random() % 2 == 0) wanted.pattern = std::array{"", "^", "."}[random() % 3] + name();
    if (random() % 3 == 0) wanted.since_ns = random() % 50;
    std::vector<sample> samples(1 + random() % 80);
    sample next;
    for (sample& each : samples) {
      if (random() % 4 == 0) next = {"", static_cast<level>(1 + random() % 4), name()};
      each = next;
      each.message = std::string(random() % 3, ' ') + name();
      each.time_ns = static_cast<std::int64_t>(random() % 100);
      each.lost = random() % 100 == 0 ? 1 : 0;
    }

    const record_batch_ptr records = make_(samples);
    const interest asked{filter(wanted)};
    std::string expected;
    for (const entry each : entries(records->bytes.view())) {
      if (asked.matching.admits(decode(each))) expected += each.bytes();
    }
    memory_meter meter;
    classified_batch sorted(records, options_, meter);
    const pattern* search = asked.matching.search();
    if (search != nullptr && !search->literal_prefix().empty() && random() % 2 == 0) {
      sorted.apply_prefilter(prefilter({search->literal_prefix(), name()}));
    }
    sorted.select({filter({})});  // another subscriber came first
    std::string selected;
    for (const entry_run& each : sorted.select(asked)) selected += each.bytes;
    ASSERT_EQ(selected, expected) << "seed " << seed;
  }
}

TEST_F(streams, searches_that_come_and_go_each_get_their_own_records) {
  may_wait_ = true;
  const std::vector<sample> samples{{"a timeout"}, {"a refund"}, {"a deadlock"}};
  subscriber& first = join({{"grep", "timeout"}});
  subscriber& second = join({{"grep", "refund"}});
  log(samples);
  subscriber& third = join({{"grep", "deadlock"}, {"n", "0"}});
  log(samples);
  EXPECT_EQ(drain(first)->seqs(), (seq_list{1, 4}));
  EXPECT_EQ(drain(second)->seqs(), (seq_list{2, 5}));
  EXPECT_EQ(drain(third)->seqs(), seq_list{6});
}

TEST_F(streams, subscribers_share_one_copy_of_a_record) {
  std::vector<subscriber*> all(50);
  for (auto& each : all) each = &join({});
  log({{std::string(400 * KiB, 'x')}});
  EXPECT_LT(hub_.memory().bytes(), 410 * KiB);
  for (auto* each : all) EXPECT_EQ(drain(*each)->seqs(), seq_list{1});
}

TEST_F(streams, a_sparse_selection_does_not_keep_whole_record_batches) {
  subscriber& sparse = join({{"level", "error"}});
  std::vector<sample> samples(100, {std::string(900, 'x')});
  samples[50] = {.severity = level::error};
  for (int i = 0; i < 100; ++i) log(samples);
  EXPECT_LT(hub_.memory().bytes(), options_.history + 100 * KiB);
  EXPECT_EQ(drain(sparse)->seqs().size(), 100);
}

TEST_F(streams, a_slow_subscriber_learns_exactly_how_many_of_its_own_records_it_missed) {
  subscriber& slow = join({{"topic", "mine"}});
  for (int i = 0; i < 3000; ++i)
    log({{.message = std::string(900, 'x'), .logger = "mine"}, {}, {}});
  const auto got = drain(slow);
  EXPECT_GT(got->lost(), 0);
  EXPECT_EQ(got->lost() + got->seqs().size(), 3000);
}

TEST_F(streams, stalled_subscribers_with_a_large_record_each_share_a_bounded_memory) {
  std::vector<subscriber*> all;
  for (int i = 0; i < 12; ++i) {
    all.push_back(&join({{"n", "0"}, {"topic", std::to_string(i)}}));
    log({{.message = std::string(4 * MiB, 'x'), .logger = std::to_string(i)}});
    EXPECT_LT(hub_.memory().bytes(), 16 * MiB);
  }
  EXPECT_EQ(drain(*all.front())->lost(), 1);
  EXPECT_EQ(drain(*all.back())->seqs(), seq_list{12});
}

TEST_F(streams, a_subscription_can_ask_for_a_part_of_each_large_record) {
  subscriber& partial = join({{"bytes", "2-4"}, {"ordered", "1"}});
  log({{"0123456789" + std::string(2 * KiB, 'x')}, {"a small one"}});
  const auto got = drain(partial);
  ASSERT_EQ(got->items.size(), 2);
  EXPECT_EQ(got->items[0].message, "234 [bytes 2-4 of 2058; logchute show 1]");
  EXPECT_EQ(got->items[1].message, "a small one");
}

TEST_F(streams, history_joins_the_live_stream_with_no_gap_or_repeat) {
  constexpr std::uint64_t total = 1500;
  std::vector<subscriber*> all(20);
  std::jthread publisher([&] {
    for (std::uint64_t i = 0; i < total; ++i) log({{}});
  });
  for (auto& each : all) each = &join({{"n", "all"}});
  publisher.join();
  for (subscriber* each : all) {
    const seq_list got = drain(*each)->seqs();
    ASSERT_EQ(got.size(), total);
    EXPECT_EQ(std::ranges::adjacent_find(got, std::greater_equal()), got.end());
  }
}

TEST_F(streams, a_cursor_resumes_each_sub_queue_where_it_was) {
  subscriber& first = join({});
  log({{std::string(100 * KiB, 'x')}, {}, {}, {.severity = level::error}});
  receiver before;
  send(first, before, 1);
  ASSERT_EQ(before.seqs().size(), 1);

  seq_list rest{1, 2, 3, 4};
  std::erase(rest, before.seqs()[0]);
  EXPECT_EQ(replayed({{"cursor", before.reached.text()}}), rest);
}

TEST_F(streams, a_cursor_keeps_its_place_in_two_queues) {
  record_batch_maker remade{.identity = 8};
  log({{}, {}});
  hub_.publish(remade({{}}));
  const std::string reached = drain(join({}))->reached.text();
  log({{"old queue"}});
  hub_.publish(remade({{"new queue"}}));
  EXPECT_EQ(replayed({{"cursor", reached}}), (seq_list{3, 2}));
}

TEST_F(streams, a_cursor_ahead_of_the_collector_gets_no_repeats) {
  subscriber& resumed = join({{"cursor", "7-3-3-3"}});
  log({{}, {}, {}});
  EXPECT_EQ(drain(resumed)->seqs(), seq_list{3});
}

TEST_F(streams, history_that_falls_short_says_so_and_names_the_file) {
  log({{}});
  join({{"n", "all"}});
  EXPECT_EQ(note_, "");
  for (int i = 0; i < 2000; ++i) log({{std::string(900, 'x')}});
  join({{"n", "5"}});
  EXPECT_EQ(note_, "");
  join({{"n", "all"}});
  EXPECT_TRUE(note_.ends_with("app.log")) << note_;

  const auto got = drain(join({{"cursor", "7-2-2-2"}}));
  EXPECT_GT(got->items[0].lost, 0);
  EXPECT_EQ(got->lost() + got->seqs().size(), 2000);
}

TEST_F(streams, the_newest_large_record_can_be_fetched_after_history_has_moved_on) {
  log({{std::string(3 * MiB, 'x')}});
  for (int i = 0; i < 2000; ++i) log({{std::string(900, 'x')}});
  EXPECT_EQ(borrow_record(hub_, 1).value_or(record_loan{}).message.size(), 3 * MiB);
  EXPECT_FALSE(borrow_record(hub_, 2));
}

TEST_F(streams, the_publisher_gives_up_on_a_stalled_subscriber) {
  may_wait_ = true;
  subscriber& stalled = join({});
  for (int i = 0; i < 5000; ++i) log({{std::string(900, 'x')}});
  EXPECT_GT(drain(stalled)->lost(), 3000);
}

// Random text in which the expression below takes RE2 about a second for each few megabytes.
std::string hard_text(std::size_t size) {
  std::mt19937 random(1);
  std::string text(size, 'a');
  for (char& each : text) each = random() % 2 == 0 ? 'a' : 'b';
  return text;
}
constexpr const char* costly_expression = "a[ab]{900}c";

TEST_F(streams, a_search_that_cannot_keep_up_falls_behind_and_counts_what_it_skips) {
  subscriber& costly = join({{"grep", costly_expression}});
  subscriber& plain = join({});
  const sample hard{hard_text(50'000) + 'a' + std::string(900, 'b') + 'c'};
  receiver all;
  while (!costly.with_outbox([](outbox& box) { return box.is_behind(high); })) {
    log({hard});
    send(plain, all);
  }
  for (int i = 0; i < 2000; ++i) {
    log({{std::string(900, 'x')}});
    send(plain, all);
  }
  EXPECT_EQ(all.seqs().size(), make_.next_seq - 1);

  log({hard});
  receiver got;
  EXPECT_TRUE(eventually([&] {
    send(costly, got);
    return !got.items.empty() && got.items.back().seq == make_.next_seq - 1;
  }));
  EXPECT_GT(got.lost(), 0);
}

TEST_F(streams, a_gap_is_announced_in_its_place_and_a_cursor_passes_it) {
  subscriber& live = join({});
  log({{}});
  hub_.publish_gap({.queue_identity = 7, .first_seq = 2, .next_seq = 12});
  make_.next_seq = 12;
  const auto got = drain(live);
  EXPECT_EQ(got->lost(), 10);
  EXPECT_EQ(got->reached.text(), "7-12-12-12");

  log({{}});
  EXPECT_EQ(drain(live)->seqs(), seq_list{12});
  const auto resumed = drain(join({{"cursor", "7-2-2-2"}}));
  EXPECT_EQ(resumed->lost(), 10);
  EXPECT_EQ(resumed->seqs(), seq_list{12});
}

TEST_F(streams, history_does_not_claim_to_reach_a_time_that_the_clock_has_passed_twice) {
  log({{.time_ns = 9'000'000'000}});
  for (int i = 0; i < 2000; ++i) log({{.message = std::string(900, 'x'), .time_ns = 1}});
  join({{"since", "@10"}});
  EXPECT_EQ(note_, "");
  join({{"since", "@5"}});
  EXPECT_TRUE(note_.ends_with("app.log")) << note_;
}

}  // namespace
}  // namespace logchute::test
