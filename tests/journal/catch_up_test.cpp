// The hub and a real journal, without sockets.
#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "collector/journal/journal_writer.h"
#include "collector/subscribe/hub.h"
#include "collector/subscribe/record_loan.h"
#include "tests/journal/shelf.h"
#include "tests/stream/samples.h"
#include "tests/support/eventually.h"
#include "tests/support/queues.h"

namespace logchute::test {
namespace {

seq_list span_of(std::uint64_t first, std::uint64_t last) {
  seq_list all(last + 1 - first);
  std::iota(all.begin(), all.end(), first);
  return all;
}

class a_subscriber : public testing::Test {
 protected:
  a_subscriber() { new_collector(); }

  void new_collector() {
    hub_.reset();
    writer_.emplace(disk_, journal_position());
    progress_ = std::make_shared<journal_progress>(disk_.path);
    progress_->advance(writer_->state());
    progress_->pass(make_.identity, make_.next_seq);
    host_.queue_identity = make_.identity;
    host_.first_seq = make_.next_seq;
    hub_.emplace(options_, host_);
  }

  void store(const record_batch& records) {
    writer_->append(
        {records.queue_identity, records.first_seq, records.next_seq, records.bytes.view()});
    progress_->advance(writer_->state());
    progress_->pass(records.queue_identity, records.next_seq);
  }
  void log(const std::vector<sample>& samples) {
    const record_batch_ptr records = make_(samples);
    store(*records);
    hub_->publish(records);
  }
  // In record batches of 100. Record N is N seconds past 1970, and every thousandth is an error.
  void log_many(std::size_t count) {
    for (; count != 0; count -= 100) {
      std::vector<sample> samples;
      for (std::uint64_t seq = make_.next_seq; samples.size() < 100; ++seq) {
        samples.push_back({.message = noise(100, seq),
                           .severity = seq % 1000 == 0 ? level::error : level::info,
                           .time_ns = static_cast<std::int64_t>(seq) * 1'000'000'000});
      }
      log(samples);
    }
  }

  subscriber& join(const http::pairs& query) {
    const subscription request = subscription::from_query(query);
    const hub::admission admitted = hub_->subscribe(request, "test");
    note_ = admitted.note;
    return *admitted.joined;
  }
  // Until it is live again, and has sent all.
  static void drain(subscriber& from, receiver& to) {
    ASSERT_TRUE(eventually([&] {
      while (send(from, to) == subscriber::state::busy) {
      }
      return from.with_outbox([](outbox& box) { return box.empty() && !box.is_behind(low); });
    }));
  }
  std::unique_ptr<receiver> fetch(http::pairs query) {
    query.emplace_back("follow", "0");
    subscriber& joined = join(query);
    auto got = std::make_unique<receiver>();
    drain(joined, *got);
    EXPECT_EQ(send(joined, *got), subscriber::state::finished);
    hub_->unsubscribe(joined);
    return got;
  }
  seq_list replayed(const http::pairs& query) {
    const auto got = fetch(query);
    EXPECT_EQ(got->lost(), 0);
    return got->seqs();
  }

  temp_folder folder_;
  journal_options disk_{folder_.path(), 16 * MiB};
  std::optional<journal_writer> writer_;
  std::shared_ptr<journal_progress> progress_;
  record_batch_maker make_;
  stream_options options_{.large_size = 4 * KiB, .budget = 256 * KiB, .history = 128 * KiB};
  stream_host host_{.queue = queue_name("/unused"),
                    .may_wait = [] { return false; },
                    .journal = [this] { return progress_; }};
  std::optional<hub> hub_;
  std::string note_;
};

TEST_F(a_subscriber, reaches_into_the_journal_by_count_time_and_cursor) {
  log_many(10'000);
  for (const bool restarted : {false, true}) {
    if (restarted) new_collector();
    EXPECT_EQ(replayed({{"n", "all"}}), span_of(1, 10'000));
    EXPECT_EQ(note_, "");
    EXPECT_EQ(replayed({}), span_of(9991, 10'000));
    EXPECT_EQ(replayed({{"n", "4321"}}), span_of(5680, 10'000));
    EXPECT_EQ(replayed({{"n", "3"}, {"level", "error"}}), (seq_list{8000, 9000, 10'000}));
    EXPECT_EQ(replayed({{"topic", "none"}}), seq_list{});
    EXPECT_EQ(replayed({{"since", "@2500"}}), span_of(2500, 10'000));
    EXPECT_EQ(replayed({{"since", "@2500"}, {"until", "@2600"}}), span_of(2500, 2600));
    EXPECT_EQ(replayed({{"until", "@2600"}, {"n", "2"}}), span_of(2599, 2600));
    EXPECT_EQ(replayed({{"cursor", "7-77-77-77"}}), span_of(77, 10'000));
    EXPECT_EQ(replayed({{"cursor", "7-1-9999-9999"}}).size(), 11);
    EXPECT_EQ(borrow_record(*hub_, 42).value_or(record_loan()).message, noise(100, 42));
    EXPECT_FALSE(borrow_record(*hub_, 10'001));
  }
}

TEST_F(a_subscriber, goes_on_from_an_earlier_queue_and_is_not_given_it_twice) {
  log_many(200);
  make_ = {.identity = 8};
  new_collector();
  const std::string before_any = fetch({{"n", "0"}})->reached.text();
  EXPECT_EQ(replayed({{"cursor", before_any}}), seq_list{});
  log({{}, {}});
  EXPECT_EQ(replayed({{"n", "4"}}), (seq_list{199, 200, 1, 2}));
  EXPECT_EQ(replayed({{"cursor", "7-200-200-200"}}), (seq_list{200, 1, 2}));
  EXPECT_EQ(note_, "");
  make_ = {.identity = 9};
  new_collector();
  EXPECT_EQ(replayed({{"cursor", before_any}}), (seq_list{1, 2}));
}

TEST_F(a_subscriber, that_does_not_follow_gets_nothing_that_was_logged_after_it_asked) {
  log_many(3000);
  subscriber& joined = join({{"n", "2000"}, {"follow", "0"}});
  log_many(3000);
  receiver got;
  drain(joined, got);
  EXPECT_EQ(got.seqs(), span_of(1001, 3000));
  EXPECT_EQ(replayed({{"cursor", got.reached.text()}}), span_of(3001, 6000));
}

TEST_F(a_subscriber, that_stalls_holds_little_memory_and_then_misses_nothing) {
  subscriber& joined = join({{"ordered", "1"}});
  log_many(20'000);
  EXPECT_LT(hub_->memory().bytes(), 512 * KiB);
  receiver got;
  drain(joined, got);
  log({{}});
  send(joined, got);
  EXPECT_EQ(got.seqs(), span_of(1, 20'001)) << "the last comes straight from the publisher";
  EXPECT_EQ(got.lost(), 0);
}

TEST_F(a_subscriber, that_is_behind_with_large_records_still_gets_small_ones_at_once) {
  subscriber& joined = join({});
  for (int i = 0; i < 10; ++i) log({{.message = noise(200 * KiB, 1)}});
  log({{.message = "small"}});
  receiver got;
  send(joined, got, 4 * KiB);
  EXPECT_EQ(got.seqs(), seq_list{11});
  drain(joined, got);
  EXPECT_THAT(got.seqs(), testing::UnorderedElementsAreArray(span_of(1, 11)));
}

TEST_F(a_subscriber, gets_each_record_once_however_it_and_the_journal_lag) {
  std::mt19937_64 random(3);
  std::vector<std::pair<subscriber*, std::unique_ptr<receiver>>> all;
  std::deque<record_batch_ptr> unstored;
  for (int round = 0; round < 400; ++round) {
    if (round % 80 == 0) {
      all.emplace_back(&join({{"n", "all"}, {"ordered", round % 160 == 0 ? "1" : "0"}}),
                       std::make_unique<receiver>());
    }
    std::vector<sample> samples(random() % 200 + 1);
    for (sample& each : samples) {
      each = {.message = std::string(random() % 500 == 0 ? 100 * KiB : 100, 'x'),
              .severity = random() % 20 == 0 ? level::error : level::info,
              .low_priority = random() % 20 == 0};
    }
    hub_->publish(unstored.emplace_back(make_(samples)));
    if (random() % 20 == 0 || round == 399) {
      for (; !unstored.empty(); unstored.pop_front()) store(*unstored.front());
    }
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (random() % (1 + 6 * i) == 0) send(*all[i].first, *all[i].second, random() % MiB + 1);
    }
  }
  for (std::size_t i = 0; i < all.size(); ++i) {
    drain(*all[i].first, *all[i].second);
    seq_list seqs = all[i].second->seqs();
    if (i % 2 != 0) std::ranges::sort(seqs);
    EXPECT_TRUE(seqs == span_of(1, make_.next_seq - 1)) << i << " got " << seqs.size();
    EXPECT_EQ(all[i].second->lost(), 0);
  }
}

TEST_F(a_subscriber, is_told_in_their_place_of_records_that_are_damaged) {
  log_many(10'000);
  const segment first = journal_files(disk_.path).segments[0];
  const chunk victim = chunks_of(first).at(2);
  writer_.reset();
  spoil(first.path, victim.end_offset() - 100);
  new_collector();
  const auto got = fetch({{"n", "all"}});
  EXPECT_EQ(got->items.at(victim.ordinal).lost, victim.next_seq - victim.first_seq);
  EXPECT_EQ(got->seqs().size() + got->lost(), 10'000);
  EXPECT_THAT(error_of([&] { borrow_record(*hub_, victim.first_seq); }),
              testing::HasSubstr("damaged"));
}

TEST_F(a_subscriber, is_not_told_that_a_record_is_gone_while_the_journal_is_behind) {
  for (int i = 0; i < 100; ++i) hub_->publish(make_(std::vector(100, sample{noise(100, 1)})));
  EXPECT_THAT(error_of([&] { borrow_record(*hub_, 1); }), testing::HasSubstr("try again"));
}

TEST_F(a_subscriber, is_told_of_records_that_have_left_the_journal) {
  disk_.limit = 2 * MiB;
  new_collector();
  subscriber& stalled = join({{"ordered", "1"}});
  log_many(30'000);
  receiver got;
  drain(stalled, got);
  EXPECT_GT(got.lost(), 0);
  EXPECT_EQ(got.seqs().size() + got.lost(), 30'000);

  const seq_list kept = replayed({{"n", "all"}});
  EXPECT_EQ(note_, "the journal reaches back only to record " + std::to_string(kept.at(0)));
}

TEST_F(a_subscriber, goes_on_with_a_count_when_the_journal_is_not_being_written) {
  subscriber& stalled = join({});
  for (int i = 0; i < 100; ++i) hub_->publish(make_(std::vector<sample>(200)));
  progress_->fail();
  receiver got;
  drain(stalled, got);
  EXPECT_GT(got.lost(), 0);
  EXPECT_EQ(got.seqs().size() + got.lost(), 20'000);
}

}  // namespace
}  // namespace logchute::test
