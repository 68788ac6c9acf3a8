// Labels and dropped fields, as the outputs get them from the backlog.
#include "collector/pipeline/backlog.h"
#include "shared/queue/drain.h"
#include "tests/logger/fields_scene.h"

namespace logchute::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class the_field_rules : public fields_scene {
 protected:
  the_field_rules() { journal->set_threshold(no_level); }

  // Takes what has been logged. Returns the fields, which both outputs must agree on.
  strings deliver() {
    waiting.push(queue, reader.take().value());
    const record_batch_ptr text = file->next().value().records;
    backlog::delivery stored = journal->next().value();
    stored_bytes = std::string(stored.records->bytes.view()) += stored.records->unformatted.view();
    unformatted = 0;
    for (entries calls(stored.records->unformatted.view()); !calls.empty(); ++calls) ++unformatted;
    journal->format_all(stored.records);

    std::vector<seen_record> in_file;
    std::vector<seen_record> in_journal;
    for (const entry item : entries(text->bytes.view())) in_file.emplace_back(decode(item));
    for (const entry item : entries(stored.records->bytes.view()))
      in_journal.emplace_back(decode(item));
    EXPECT_EQ(in_file, in_journal);
    strings all;
    for (const seen_record& each : in_file) all.push_back(each.message + " | " + each.fields);
    return all;
  }

  queue_ptr queue =
      std::make_shared<mapped_queue>(queue_name(name), queue_options{}, mapped_queue::role::reader);
  drain reader{*queue};
  backlog waiting;
  backlog::consumer_ptr file = waiting.add_consumer(output_kind::file);
  backlog::consumer_ptr journal = waiting.add_consumer(output_kind::file);
  std::string stored_bytes;
  int unformatted = 0;
};

TEST_F(the_field_rules, add_the_labels_to_every_record) {
  waiting.set_field_rules({.labels = {{"env", "prod"}}});
  log.info("n={}", 1);
  log.info("plain");
  {
    const context scope("request", 7);
    log.info("n={:x}", 255);
  }
  with_formatter.info("n={}", 2);
  ASSERT_TRUE(writer(name).write("bare"));
  EXPECT_THAT(deliver(), ElementsAre(R"(n=1 | n=1 env="prod")", R"(plain | env="prod")",
                                     R"(n=ff | n=255 request=7 env="prod")",
                                     R"(n=2 | n=2 env="prod")", R"(bare | env="prod")"));
  EXPECT_EQ(unformatted, 3);
}

TEST_F(the_field_rules, leave_no_trace_of_a_dropped_value_that_was_not_printed) {
  waiting.set_field_rules({.dropped = {"token", "card*"}});
  const context scope("token", "SECRET");
  const context kept("request", 7);
  for (logger* each : {&log, &with_other_sink, &with_formatter}) {
    each->info("n={}", 1, fmt::arg("card_number", "SECRET"));
  }
  log.info("n={}", 1);
  EXPECT_EQ(deliver(), strings(4, "n=1 | n=1 request=7"));
  EXPECT_THAT(stored_bytes, Not(HasSubstr("SECRET")));
  EXPECT_EQ(unformatted, 2);
}

TEST_F(the_field_rules, drop_a_printed_field_and_keep_its_text) {
  waiting.set_field_rules({.labels = {{"user", "root"}}, .dropped = {"user"}});
  log.info("user={} n={}", "eve", 1);
  EXPECT_THAT(deliver(), ElementsAre("user=eve n=1 | n=1"));
}

TEST_F(the_field_rules, may_change_between_batches) {
  for (const std::string version : {"1", "2"}) {
    waiting.set_field_rules({.labels = {{"v", version}}});
    log.info("{}", 1);
    EXPECT_THAT(deliver(), ElementsAre("1 | v=\"" + version + '"'));
  }
  waiting.set_field_rules({});
  log.info("{}", 1);
  EXPECT_THAT(deliver(), ElementsAre("1 | "));
}

}  // namespace
}  // namespace logchute::test
