// The journal through the real command.
#include <boost/json/parse.hpp>

#include "tests/journal/shelf.h"
#include "tests/support/queues.h"

namespace logchute::test {
namespace {

using testing::HasSubstr;

class with_a_journal : public scene {
 protected:
  [[nodiscard]] process collector(strings more = {}) const {
    more.insert(more.end(), {"--journal", journal});
    return start_collector(more);
  }
  // Logs "record N" for so many more numbers, and returns all that it has logged.
  const strings& send(std::size_t count) {
    std::string input;
    while (count-- != 0)
      input += sent.emplace_back("record " + std::to_string(sent.size() + 1)) + "\n";
    EXPECT_EQ(logchute({"send"}, {.input = input}).status, 0);
    return sent;
  }
  void collect_and_stop() const { collect_all({"--journal", journal}); }
  [[nodiscard]] strings tail(strings more) const {
    more.insert(more.begin(), {"tail", "--no-follow", "-o", "message"});
    const outcome result = logchute(more);
    EXPECT_EQ(result.status, 0) << result.err;
    return lines_of(result.out);
  }
  [[nodiscard]] strings last(std::ptrdiff_t count) const {
    return {sent.end() - count, sent.end()};
  }

  std::string journal = folder / "jour nal é";
  strings sent;
};

TEST_F(with_a_journal, tail_and_show_work_across_restarts_and_with_no_collector) {
  send(3000);
  collect_and_stop();
  ASSERT_EQ(logchute({"remove"}).status, 0);  // as a reboot does
  send(2);
  collect_and_stop();

  EXPECT_EQ(lines_of(logchute({"tail", "--journal", journal, "-n", "all", "--no-follow"}).out),
            lines_of(read_file(file)));
  const process running = collector();
  for (const strings& source : {strings{"--level", "info"}, strings{"--journal", journal}}) {
    EXPECT_EQ(tail(source), last(10));
    EXPECT_EQ(tail({source[0], source[1], "--since", "1h"}), sent);
    EXPECT_EQ(tail({source[0], source[1], "--grep", "d 7$"}), strings{"record 7"});
  }
  EXPECT_EQ(logchute({"show", "1500"}).out, "record 1500");
  EXPECT_EQ(logchute({"show", "1", "--journal", journal}).out, "record 3001") << "the newest";
  EXPECT_EQ(logchute({"show", "9", "--journal", journal, "--bytes", "0-2"}).out, "rec");
  EXPECT_THAT(logchute({"show", "9999", "--journal", journal}).err, HasSubstr("is not in"));
}

TEST_F(with_a_journal, one_cursor_file_serves_with_and_without_a_collector) {
  const std::string cursor_file = folder / "cursor";
  send(20);
  collect_and_stop();
  EXPECT_EQ(tail({"--journal", journal, "--cursor-file", cursor_file, "-n", "0"}), strings{});
  send(30);
  collect_and_stop();
  process running = collector();
  EXPECT_EQ(tail({"--cursor-file", cursor_file}), last(30));
  send(5);
  running.stop_with(SIGINT);
  EXPECT_EQ(tail({"--journal", journal, "--cursor-file", cursor_file}), last(5));
  EXPECT_EQ(tail({"--journal", journal, "--cursor-file", cursor_file}), strings{});
}

TEST_F(with_a_journal, tails_miss_nothing_while_stopped_or_while_collectors_are_killed) {
  const strings tight{"--history", "64KiB", "--stream-budget", "1MiB"};
  process running = collector(tight);
  const process of_collector = start({"tail", "-n", "all", "-o", "message"});
  const process of_folder = start({"tail", "-n", "all", "-o", "message", "--journal", journal});
  send(1);
  ASSERT_TRUE(eventually([&] { return !of_collector.out().empty(); }));
  of_collector.signal(SIGSTOP);
  send(50'000);
  of_collector.signal(SIGCONT);
  for (int round = 0; round < 4; ++round) {
    send(5000);
    running.stop_with(SIGKILL);
    running = collector(tight);
  }
  for (const process* each : {&of_collector, &of_folder}) {
    ASSERT_TRUE(eventually([&] { return each->out().find(sent.back()) != std::string::npos; }));
    EXPECT_TRUE(lines_of(each->out()) == sent);
  }
}

TEST_F(with_a_journal, a_damaged_segment_is_skipped_with_a_count_and_stops_no_collector) {
  for (int chunks = 0; chunks < 4; ++chunks) {
    send(5000);
    collect_and_stop();
  }
  const segment first = journal_files(journal).segments.at(0);
  spoil(first.path, read_file(first.path).size() / 2, 64);
  for (int restart = 0; restart < 2; ++restart) {
    process running = collector();
    send(1);
    const tally found = tally_of(logchute({"tail", "-n", "all", "--no-follow"}).out);
    EXPECT_GT(found.announced, 0);
    EXPECT_GT(found.arrived, 9000);
    EXPECT_EQ(found.arrived + found.announced, sent.size());
    EXPECT_EQ(running.stop_with(SIGINT), 0);
  }
}

TEST_F(with_a_journal, records_that_were_collected_without_it_are_announced) {
  send(1);
  collect_and_stop();
  send(7);
  collect_all();
  send(1);
  collect_and_stop();
  EXPECT_THAT(tail({"--journal", journal}),
              testing::ElementsAre("record 1", HasSubstr("lost 7 records"), "record 9"));
}

TEST_F(with_a_journal, a_folder_that_is_deleted_is_made_anew) {
  if (os::is_wine()) GTEST_SKIP() << "Wine cannot delete a folder while a file in it is open";
  const process running = collector();
  send(3);
  ASSERT_EQ(logchute({"flush"}).status, 0);
  std::filesystem::remove_all(to_path(journal));
  send(2);
  ASSERT_EQ(logchute({"flush"}).status, 0);
  EXPECT_EQ(tail({"--journal", journal}), last(2));
}

TEST_F(with_a_journal, a_full_disk_holds_records_back_until_it_has_room) {
  const small_disk disk("1m");
  if (!disk.mounted()) GTEST_SKIP() << "only root can mount a small disk";
  journal = disk / "journal";
  write_file(disk / "filler", std::string(MiB - 12 * KiB, 'x'));
  process running = collector();
  ASSERT_TRUE(eventually([&] {
    send(30'000);
    return running.err().find("No space") != std::string::npos;
  }));
  std::filesystem::remove(to_path(disk / "filler"));
  EXPECT_EQ(running.stop_with(SIGINT), 0) << running.err();
  EXPECT_TRUE(tail({"--journal", journal, "-n", "all"}) == sent);
}

TEST_F(with_a_journal, a_reload_changes_its_limit_and_the_status_shows_it) {
  const std::string config = folder / "logchute.toml";
  write_file(config, "journal = 'kept/'\njournal-size = '8MiB'\n");
  process running = start({"collect", "--config", config});
  const auto shows_limit = [&](std::uint64_t bytes) {
    const std::string text = logchute({"stat", "--json"}).out;
    return text.find("\"journal\":") != std::string::npos &&
           boost::json::parse(text).at("journal").at("limit_bytes") == bytes;
  };
  ASSERT_TRUE(eventually([&] { return shows_limit(8 * MiB); }));
  send(2);
  write_file(config, "journal = 'kept'\njournal-size = '4MiB'\n");
  running.signal(SIGHUP);
  ASSERT_TRUE(eventually([&] { return shows_limit(4 * MiB); }));
  send(2);
  EXPECT_EQ(running.stop_with(SIGINT), 0);
  EXPECT_EQ(tail({"--journal", folder / "kept"}), sent);
  EXPECT_FALSE(std::filesystem::exists(to_path(folder / (name + ".log")))) << "it is an output";
}

TEST_F(with_a_journal, mistakes_are_named) {
  const process running = collector();
  const temp_queue other;
  EXPECT_THAT(logchute({"collect", "-q", other.name(), "--journal", journal}).err,
              HasSubstr("already being written"));
  EXPECT_THAT(logchute({"collect", "--journal", file}).err, HasSubstr("is not a folder"));
  EXPECT_THAT(logchute({"collect", "--journal", journal, "--journal-size", "1KiB"}).err,
              HasSubstr("2MiB or more"));
  EXPECT_THAT(logchute({"tail", "--journal", folder.path()}).err, HasSubstr("there is no journal"));
}

}  // namespace
}  // namespace logchute::test
