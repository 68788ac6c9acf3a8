// What an output worker and the real destinations promise each other.
#include <future>

#include "collector/file/file_destination.h"
#include "collector/journal/journal_destination.h"
#include "collector/pipeline/output_worker.h"
#include "tests/stream/samples.h"
#include "tests/support/queues.h"

namespace logchute::test {
namespace {

class destinations : public testing::Test {
 protected:
  // How often it noted progress.
  int write(destination& target, const record_batch_ptr& records) {
    notes = 0;
    target.open();
    target.attach(queue, 1);
    target.write({&records, 1}, queue, [this] { ++notes; });
    return notes;
  }
  [[nodiscard]] file_options synced(const std::string& path) const {
    return {.path = folder / path, .sync_every = std::chrono::seconds(0)};
  }

  temp_folder folder;
  temp_queue name;
  mapped_queue queue{queue_name(name.name()), {.limit = MiB}, mapped_queue::role::reader};
  record_batch_maker make{.identity = queue.identity()};
  record_batch_ptr three_loggers = make({{.logger = "a"}, {.logger = "b"}, {.logger = "c"}});
  int notes = 0;
};

TEST_F(destinations, each_write_and_each_sync_of_a_file_is_progress) {
  file_destination files(synced("{logger}.log"));
  EXPECT_EQ(write(files, three_loggers), 6);
}

// As after a kill between the write and the sync, or a sync that failed.
TEST_F(destinations, records_that_come_again_are_synced_though_they_are_not_written) {
  {
    file_destination unsynced({.path = folder / "{logger}.log"});
    ASSERT_EQ(write(unsynced, three_loggers), 3);
  }
  file_destination files(synced("{logger}.log"));
  EXPECT_EQ(write(files, three_loggers), 3);
  EXPECT_EQ(lines_of(read_file(folder / "a.log")).size(), 1);
}

TEST_F(destinations, compressing_a_huge_record_for_the_journal_is_progress) {
  journal_destination journal({folder.path()}, std::make_shared<journal_progress>(folder.path()));
  EXPECT_GE(write(journal, make({{.message = std::string(20 * MiB, 'x')}})), 4);
}

TEST_F(destinations, one_that_is_slow_to_close_holds_up_no_question_to_its_output_worker) {
  std::promise<void> closing;
  std::promise<void> may_close;
  const auto close_slowly = [&](destination* target) {
    closing.set_value();
    may_close.get_future().wait();
    delete target;
  };
  backlog waiting;
  output_worker worker("a.log", {new file_destination(synced("a.log")), close_slowly});
  worker.use(waiting.add_consumer(output_kind::file));
  worker.start();
  worker.replace(std::make_shared<file_destination>(synced("a.log")));
  closing.get_future().wait();
  auto answer = std::async(std::launch::async, [&] { return worker.problem(); });
  EXPECT_EQ(answer.wait_for(std::chrono::minutes(1)), std::future_status::ready);
  may_close.set_value();
}

}  // namespace
}  // namespace logchute::test
