// A trickle of records, a batch for each, past an output that takes none of them.
#include "collector/pipeline/backlog.h"

#include "collector/pipeline/batch_join.h"
#include "collector/pipeline/intake.h"
#include "shared/queue/observer.h"
#include "tests/support/eventually.h"
#include "tests/support/queues.h"

namespace logchute::test {
namespace {

class a_trickle : public testing::Test {
 protected:
  static constexpr std::size_t count = 3000;

  a_trickle() {
    source.start();
    for (std::size_t i = 0; i < count; ++i) {
      const std::string& text =
          logged.emplace_back(i % 500 == 499 ? noise(20 * KiB, i) : std::to_string(i));
      EXPECT_TRUE(writers[i % 2].write(text));
      queue->wake_reader();
      while (kept_up.size() <= i) take(*healthy, kept_up);
    }
    healthy->pass();
  }

  static void take(backlog::consumer& from, strings& into) {
    const std::optional<backlog::delivery> next = from.next();
    if (!next) return;
    for (const entry each : entries(next->records->bytes.view())) into.emplace_back(each.body);
  }

  temp_queue name;
  queue_ptr queue = std::make_shared<mapped_queue>(
      queue_name(name.name()), queue_options{.limit = 4 * MiB}, mapped_queue::role::reader);
  std::array<writer, 2> writers{writer(name.name()), writer(name.name())};
  backlog waiting;
  backlog::consumer_ptr healthy = waiting.add_consumer(output_kind::file);
  backlog::consumer_ptr failing = waiting.add_consumer(output_kind::file);
  death_log deaths;
  intake source{queue, waiting, deaths};
  strings logged;
  strings kept_up;
};

TEST_F(a_trickle, waits_in_few_batches_and_comes_whole_in_the_end) {
  strings caught_up;
  std::size_t batches = 0;
  for (; caught_up.size() < count; ++batches) take(*failing, caught_up);
  EXPECT_LT(batches, count / 4);
  EXPECT_TRUE(kept_up == logged);
  EXPECT_TRUE(caught_up == logged);

  source.take(false);
  EXPECT_TRUE(eventually([&] {
    for (const auto& each : {healthy, failing}) each->next(backlog::clock::now());
    return source.idle();
  }));
  EXPECT_THAT(dumped(name.name()), testing::IsEmpty());
}

TEST_F(a_trickle, comes_in_one_enlarged_delivery_but_a_large_record_comes_alone) {
  logged.insert(logged.end(), {noise(MiB + KiB, 1), "after it", "and the last"});
  for (std::size_t i = count; i < logged.size(); ++i) {
    ASSERT_TRUE(writers[0].write(logged[i]));
    while (kept_up.size() <= i) take(*healthy, kept_up);
  }
  strings caught_up;
  std::vector<std::uint64_t> sizes;
  while (caught_up.size() < logged.size()) {
    backlog::delivery next = failing->next().value();
    if (next.records->empty()) continue;
    next.records = join_copies(failing->enlarge(next, 4 * MiB));
    sizes.push_back(next.records->next_seq - next.records->first_seq);
    for (const entry each : entries(next.records->bytes.view())) caught_up.emplace_back(each.body);
  }
  EXPECT_THAT(sizes, testing::ElementsAre(count, 1, 2));
  EXPECT_TRUE(caught_up == logged);
}

// A file that keeps up, beside streams that have stopped in the middle of a delivery.
class stuck_streams : public testing::Test {
 protected:
  void log_past_them(std::uint64_t memory_quota, std::uint64_t queue_size, std::size_t count) {
    queue = std::make_shared<mapped_queue>(
        queue_name(name.name()), queue_options{.limit = queue_size}, mapped_queue::role::reader);
    waiting.emplace(memory_quota);
    const backlog::consumer_ptr file = waiting->add_consumer(output_kind::file);
    streams = waiting->add_consumer(output_kind::streams);
    source.emplace(queue, *waiting, deaths).start();

    writer application(name.name(), {.when_full = when_full::drop});
    const std::string text(100 * KiB, 'x');
    for (std::uint64_t seq = 1; seq <= count; ++seq) {
      ASSERT_TRUE(application.write(text)) << seq;
      queue->wake_reader();
      while (file->next().value().records->next_seq <= seq) {
      }
      file->pass();
      while (next_seq == 1) next_seq = streams->next().value().records->next_seq;
      most_used = std::max(most_used, status_of(*queue).used_bytes);
    }
    while (next_seq <= count) {
      const backlog::delivery next = streams->next().value();
      ASSERT_EQ(std::exchange(next_seq, next.records->next_seq), next.records->first_seq);
      if (next.revoked_bytes != 0) missed += next_seq - next.records->first_seq;
    }
  }

  temp_queue name;
  queue_ptr queue;
  std::optional<backlog> waiting;
  backlog::consumer_ptr streams;
  death_log deaths;
  std::optional<intake> source;
  std::uint64_t next_seq = 1;  // that the streams expect
  std::uint64_t missed = 0;
  std::uint64_t most_used = 0;
};

TEST_F(stuck_streams, cost_a_writer_nothing_and_get_a_gap_and_then_the_newest_records) {
  log_past_them(UINT64_MAX, 16 * MiB, 600);
  EXPECT_GT(missed, 0);
  EXPECT_LT(missed, 500);
}

TEST_F(stuck_streams, miss_nothing_if_the_copies_reach_far_enough_back) {
  log_past_them(UINT64_MAX, 8 * MiB, 150);
  EXPECT_EQ(missed, 0);
}

TEST_F(stuck_streams, keep_within_the_share_of_a_container) {
  log_past_them(16 * MiB, 256 * MiB, 300);
  EXPECT_LT(most_used, 16 * MiB);
}

TEST_F(stuck_streams, give_up_all_as_soon_as_a_writer_is_short_of_room) {
  log_past_them(UINT64_MAX, 64 * MiB, 10);
  EXPECT_GT(status_of(*queue).used_bytes, 0);  // they have not passed their last delivery
  EXPECT_TRUE(eventually([&] {
    ++queue->header().shortages;
    queue->wake_reader();
    return status_of(*queue).used_bytes == 0;
  }));
}

}  // namespace
}  // namespace logchute::test
