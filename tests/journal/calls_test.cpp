// Log calls, through the queue and a real collector into the journal, and back.
#include <fmt/ranges.h>

#include <random>

#include "collector/journal/journal_reader.h"
#include "shared/util/hash.h"
#include "tests/journal/shelf.h"
#include "tests/logger/fields_scene.h"
#include "tests/support/eventually.h"

namespace logchute::test {
namespace {

class calls_in_a_journal : public fields_scene {
 protected:
  // With no file.
  void collect() const {
    process collector = start({"collect", "--journal", journal});
    EXPECT_TRUE(eventually([&] { return logchute({"stat", "--check"}).status == 0; }));
    EXPECT_EQ(collector.stop_with(SIGINT), 0) << collector.err();
  }

  // The bytes of each entry.
  static void add_entries(std::string_view plain, strings& to) {
    for (const entry each : entries(plain)) to.emplace_back(each.bytes());
  }
  [[nodiscard]] strings waiting() const {
    strings all;
    visit_waiting_records(*observe(name), [&](std::string_view plain) { add_entries(plain, all); });
    return all;
  }
  [[nodiscard]] strings kept() const {
    strings all;
    for (journal_reader reader(journal); const auto run = reader.next();) {
      EXPECT_EQ(run->lost, 0);
      add_entries(run->records->bytes.view(), all);
    }
    return all;
  }
  void expect_kept(const strings& wanted) const {
    const strings found = kept();
    ASSERT_EQ(found.size(), wanted.size());
    for (std::size_t i = 0; i < found.size(); ++i) ASSERT_EQ(found[i], wanted[i]) << i;
  }

  // The entries of the segments, as they are stored.
  [[nodiscard]] record_batch stored() const {
    record_batch all;
    for (const segment& each : journal_files(journal).segments) {
      for (const chunk& found : chunks_of(each)) {
        const record_batch_ptr records = each.open()->read_unformatted(found);
        all.bytes.append(records->bytes.view());
        all.unformatted.append(records->unformatted.view());
      }
    }
    return all;
  }
  static std::ptrdiff_t count_of(const byte_buffer& bytes) {
    std::ptrdiff_t count = 0;
    for (entries rest(bytes.view()); !rest.empty(); ++rest) ++count;
    return count;
  }

  // Few formats for a small `variety`, so that their columns are long.
  void log_random_calls(std::uint64_t seed, int count, std::uint64_t variety) {
    std::mt19937_64 random(seed);
    const strings integer{"", "", ":d", ":x", ":#010b", ":+", ":*^9", ":L"};
    const strings real{"", "", ":.2f", ":.0f", ":+12.3e", ":G", ":.4", ":08.1F", ":.25f", ":a"};
    const strings text{"", "", ":>12", ":.2", ":s", ":_<5"};
    logger patterned("patterned", quiet_sink(name));
    patterned.set_pattern("%E.%F %t %^%-8l%$ %s:%# %v|%v");
    for (int i = 0; i < count; ++i) {
      std::mt19937_64 shape(seed + random() % variety);
      std::string format;
      const auto add = [&](const strings& specs, const std::string& id = "") {
        format += strings{" a=", " b.c=", " ", " d=\""}[shape() % 4];
        format += '{' + id + specs[shape() % specs.size()] + '}';
      };
      std::optional<context> scope;
      if (random() % 3 == 0) scope.emplace(random() % 2 == 0 ? "a" : "request", i / 7);
      const auto number = static_cast<std::int64_t>(random()) >> random() % 64;
      const double fraction = random() % 4 == 0 ? std::bit_cast<double>(random()) : (i - 99) / 8.0;
      const std::string words = strings{"", "id 007", "é\xff", "id " + std::to_string(number),
                                        noise(random() % 300 == 0 ? 20'000 : 9, random())}[i % 5];
      const auto everywhere = [&](auto... args) {
        const auto severity = static_cast<spdlog::level::level_enum>(2 + shape() % 3);
        for (logger* each : {&log, &patterned, &with_other_sink, &with_formatter}) {
          each->log({"main.cpp", i % 2, "main"}, severity, fmt::runtime(format), args...);
        }
      };
      if (const std::uint64_t kind = shape() % 4; kind == 0) {
        for (const strings& specs : {integer, real, text, strings{"", ":6"}}) add(specs);
        everywhere(number, fraction, words, i % 2 == 0);
      } else if (kind == 1) {
        for (const strings& specs : {strings{""}, real, strings{""}}) add(specs);
        everywhere(std::vector{i, 2}, static_cast<float>(fraction), static_cast<char>(i));
      } else if (kind == 2) {
        add(real, "x");
        everywhere(fmt::arg("x", fraction), fmt::arg("n", number), fmt::arg("w", words));
      } else {
        add(integer);
        everywhere(number, words);  // the second is never shown
      }
      if (i % 499 == 0) {
        EXPECT_TRUE(writer(name).write(words));
      }
    }
  }

  std::string journal = folder / "journal";
};

TEST_F(calls_in_a_journal, come_back_as_the_queue_gives_them_whoever_formatted_them) {
  log_random_calls(1, 2000, 12);
  log_random_calls(2, 1500, UINT32_MAX);
  const strings wanted = waiting();
  ASSERT_GE(wanted.size(), 4 * 3500);
  collect();
  expect_kept(wanted);
  const record_batch all = stored();
  EXPECT_GT(count_of(all.unformatted), 3500);
  EXPECT_GT(count_of(all.bytes), 3500);
}

TEST_F(calls_in_a_journal, stay_calls_beside_a_file_and_through_a_draft_that_is_recovered) {
  process collector = start_collector({"--journal", journal});
  for (int i = 0; i < 20; ++i) {
    log.info("filled qty={} px={:.2f}", i, i / 3.0);
    ASSERT_TRUE(to->wait_for_files(std::chrono::minutes(1)));
  }
  collector.stop_with(SIGKILL);
  const std::string text = collect_all({"--journal", journal});
  EXPECT_EQ(logchute({"tail", "--journal", journal, "-n", "all", "--no-follow"}).out, text);
  EXPECT_EQ(count_of(stored().unformatted), 20);
}

TEST_F(calls_in_a_journal, keep_no_more_of_an_argument_than_is_shown) {
  const double latitude = 52.520008;
  log.info("lat={:.1f} lon={:.3g}", latitude, latitude);
  log.info(fmt::runtime("card={:.4}"), "4111secret");
  log.info(fmt::runtime("paid {}"), 1, "secret", latitude);
  collect();
  const record_batch all = stored();
  const std::string bytes = std::string(all.bytes.view()).append(all.unformatted.view());
  const auto bits_of = [](double value) {
    return std::string(bytes_of(std::bit_cast<std::uint64_t>(value)));
  };
  EXPECT_THAT(bytes, testing::HasSubstr(bits_of(52.5) + bits_of(52.5)));
  EXPECT_THAT(bytes, testing::Not(testing::HasSubstr(bits_of(latitude))));
  EXPECT_THAT(bytes, testing::Not(testing::HasSubstr("secret")));
}

TEST_F(calls_in_a_journal, keep_only_the_start_of_a_list_whose_field_is_cut) {
  std::vector<std::int64_t> list(1000, INT64_MAX);
  list.back() = 0x5ec2e75ec2e7;
  log.info(fmt::runtime("paid"), fmt::arg("items", fmt::join(list, ", ")));
  ASSERT_EQ(kinds_waiting(name), "d");
  const strings wanted = waiting();
  collect();
  expect_kept(wanted);
  const record_batch all = stored();
  EXPECT_EQ(all.unformatted.view().find(bytes_of(list.back())), std::string_view::npos);
  EXPECT_EQ(all.bytes.view().find(std::to_string(list.back())), std::string_view::npos);
}

TEST_F(calls_in_a_journal, each_with_a_template_of_its_own_make_chunks_of_bounded_size) {
  for (int i = 0; i < 30'000; ++i) log.info(fmt::runtime(std::to_string(i) + " {} {}"), i, "a");
  const strings wanted = waiting();
  collect();
  expect_kept(wanted);
  for (const chunk& each : chunks_of(journal_files(journal).segments.at(0))) {
    EXPECT_LT(each.plain_size, 4 * MiB);
  }
}

TEST_F(calls_in_a_journal, are_passed_over_unread_by_a_search_for_another_logger) {
  for (std::uint32_t i = 0; i < 3000; ++i) log.info("{}", i * i * 2654435761U);
  collect();
  logger("rare", to).info("found {}", 1);
  collect();
  // The search cannot notice this damage, unless it reads the first chunk's columns.
  const segment first = journal_files(journal).segments.at(0);
  spoil(first.path, chunks_of(first).at(0).end_offset() - 100);
  const auto search = [&](const std::string& topic) {
    return logchute(
        {"tail", topic, "--journal", journal, "-n", "all", "--no-follow", "-o", "message"});
  };
  EXPECT_EQ(search("rare").out + search("rare").err, "found 1\n");
  EXPECT_THAT(search("fields").out + search("fields").err, testing::HasSubstr("damaged"));
}

TEST_F(calls_in_a_journal, follow_a_notice_with_their_time_if_records_passed_it_by) {
  log.info("first {}", 1);
  collect();
  log.info("missed {}", 2);
  static_cast<void>(collect_all());
  log.info("third {}", 3);
  collect();
  const strings all = kept();
  ASSERT_EQ(all.size(), 3);
  const record notice = decode(*entries(all[1]));
  EXPECT_EQ(notice.lost, 1);
  EXPECT_EQ(notice.header.time_ns, decode(*entries(all[2])).header.time_ns);
}

// The file was written by the first collector that had version 2. It must always give these
// records.
TEST(a_journal_of_version_2, opens) {
  std::string all;
  std::size_t count = 0;
  for (journal_reader reader(JOURNAL_TESTS "/version_2"); const auto run = reader.next();) {
    for (const entry each : entries(run->records->bytes.view())) {
      const record item = decode(each);
      all += fmt::format("{} {} {} {} {} {} {}\n", item.seq, item.header.time_ns,
                         name_of(item.header.level), item.logger, item.message, template_of(item),
                         fields_text(item));
      ++count;
    }
  }
  EXPECT_EQ(count, 1940);
  EXPECT_EQ(hash(all), 14218571723463558223U);
}

// History counts the memory of each batch, and slow traffic makes a batch for each few records.
TEST_F(calls_in_a_journal, or_below_a_file_s_level_take_little_room_in_history) {
  const process collector = start_collector({"--level", "warning", "--history", "1MiB"});
  for (int i = 0; i < 100; ++i) {
    log.warn("first {}", i);
    log.info("second {}", i);
    ASSERT_TRUE(to->wait_for_files(std::chrono::minutes(1)));
  }
  EXPECT_EQ(lines_of(logchute({"tail", "-n", "500", "--no-follow"}).out).size(), 200);
}

}  // namespace
}  // namespace logchute::test
