#include <gmock/gmock.h>
#include <boost/algorithm/hex.hpp>

#include <random>
#include <thread>

#include "collector/journal/journal_index.h"
#include "collector/journal/journal_reader.h"
#include "collector/journal/journal_writer.h"
#include "collector/query/journal_source.h"
#include "tests/journal/shelf.h"
#include "tests/stream/samples.h"
#include "tests/support/queues.h"

namespace logchute::test {
namespace {

class a_journal : public testing::Test {
 protected:
  struct contents {
    std::string plain;
    seq_list seqs;
    std::uint64_t lost = 0;
    std::string causes;
  };

  void restart(bool cleanly = true) {
    if (writer && cleanly) writer->append_end_chunk();
    writer.reset();
    writer.emplace(options, journal_position());
  }

  void write(const std::vector<sample>& samples) {
    if (!writer) restart();
    const record_batch_ptr more = make(samples);
    writer->append({more->queue_identity, more->first_seq, more->next_seq, more->bytes.view()});
    written += more->bytes.view();
  }
  // Each record's time is its number.
  void write_some(std::size_t count, std::size_t size = 100) {
    std::vector<sample> samples;
    for (std::uint64_t seq = make.next_seq; samples.size() < count; ++seq) {
      samples.push_back({.message = noise(size, seq), .time_ns = static_cast<std::int64_t>(seq)});
    }
    write(samples);
  }

  static contents read_on(journal_reader& reader) {
    contents found;
    while (const auto run = reader.next()) {
      found.lost += run->lost;
      if (run->lost != 0) found.causes += run->cause;
      found.plain += run->records->bytes.view();
      for (const entry each : entries(run->records->bytes.view())) found.seqs.push_back(each.seq());
    }
    return found;
  }
  [[nodiscard]] contents read(const journal_position& from = {}) const {
    journal_reader reader(options.path, from);
    return read_on(reader);
  }
  [[nodiscard]] std::vector<segment> segments() const {
    return journal_files(options.path).segments;
  }
  [[nodiscard]] std::uint64_t total() const { return make.next_seq - 1; }

  temp_folder folder;
  journal_options options{folder.path(), 8 * MiB};
  std::optional<journal_writer> writer;
  record_batch_maker make;
  std::string written;
};

TEST_F(a_journal, keeps_a_chunk_readable_whose_last_record_is_as_large_as_columns_allow) {
  options.limit = GiB;
  // Together, the short records all but fill a chunk, and the last record has a new template.
  const auto with_size = [&](std::size_t entry_bytes) {
    const std::size_t overhead = record_batch_maker()({{.message = "12345678"}})->bytes.size() - 8;
    return sample{.message = std::string(entry_bytes - overhead, 'x')};
  };
  for (std::size_t left = 8; left <= 96; left += 8) {
    sample last = with_size(MiB);
    last.severity = level::error;
    std::vector<sample> samples(3 * MiB / 256 - 1, with_size(256));
    samples.insert(samples.end(), {with_size(256 - left), last});
    write(samples);
  }
  const contents all = read();
  EXPECT_EQ(all.lost, 0);
  EXPECT_TRUE(all.plain == written);
}

TEST_F(a_journal, keeps_chunks_of_records_that_do_not_compress_small_enough_for_seeking) {
  options.limit = GiB;
  write_some(4000, 1000);
  for (const chunk& each : chunks_of(segments().at(0))) EXPECT_LT(each.stored_size, MiB);
  EXPECT_TRUE(read().plain == written);
}

TEST_F(a_journal, gives_back_the_same_bytes_whatever_the_traffic_and_restarts) {
  std::mt19937_64 random(1);
  journal_reader following(options.path);
  std::string followed;
  for (int round = 0; round < 200; ++round) {
    std::vector<sample> samples(random() % 8 == 0 ? random() % 3000 + 1 : random() % 20 + 1);
    for (sample& each : samples) {
      each = {.message = std::string(random() % 200, static_cast<char>(random())),
              .severity = static_cast<level>(random() % 6),
              .logger = std::to_string(random() % (round * 4 + 1)),
              .low_priority = random() % 50 == 0,
              .time_ns = static_cast<std::int64_t>(random() >> random() % 64),
              .lost = random() % 100 == 0 ? random() % 5 : 0};
    }
    if (round % 70 == 69) samples = {{.message = noise(3 * MiB, 1)}};
    if (random() % 30 == 0) make = {.identity = random()};
    if (random() % 30 == 0) restart(random() % 2 == 0);
    write(samples);
    if (random() % 3 == 0) followed += read_on(following).plain;
  }
  const contents all = read();
  EXPECT_EQ(all.lost, 0);
  EXPECT_TRUE(all.plain == written);
  EXPECT_TRUE(followed + read_on(following).plain == written);
  EXPECT_GT(segments().size(), 2);
}

TEST_F(a_journal, has_every_record_as_soon_as_it_is_appended_whatever_its_size_limit) {
  std::mt19937_64 random(3);
  for (const std::uint64_t limit : {8 * MiB, GiB}) {
    options.limit = limit;
    restart();
    journal_reader following(options.path, writer->state().end);
    for (int round = 0; round < 30; ++round) {
      written.clear();
      write_some(1 + random() % (limit == GiB ? 2500 : 700) / (1 + random() % 4), 600);
      ASSERT_TRUE(read_on(following).plain == written) << round;
    }
  }
}

TEST_F(a_journal, can_be_read_from_any_position) {
  for (const std::size_t count : {3U, 2000U, 5U, 5U, 4000U, 1U, 1U}) write_some(count);
  const journal_position end = writer->state().end;
  for (const std::uint64_t ordinal : {0U, 2U, 3U, 1000U, 2003U, 2005U, 4000U, 6013U, 6014U}) {
    const contents rest = read({end.journal, end.generation, ordinal});
    ASSERT_EQ(rest.seqs.size(), total() - ordinal);
    EXPECT_EQ(rest.seqs.front(), ordinal + 1);
  }
  EXPECT_THAT(read(end).seqs, testing::IsEmpty());
  EXPECT_EQ(read({end.journal + 1, 9, 9999}).seqs.size(), total()) << "of another journal";
  EXPECT_EQ(journal_position::parse(end.text()), end);
  EXPECT_FALSE(journal_position::parse(end.text() + "0"));
}

TEST_F(a_journal, gives_only_the_place_of_a_lone_record_that_is_larger_than_was_asked_for) {
  write_some(1, 100 * KiB);
  write_some(2, 100 * KiB);
  journal_source source(options.path);
  const filter everything({});
  record_reader reader(source, everything, {.place = journal_position(), .largest = KiB});
  const read_step lone = reader.next().value_or(read_step{});
  EXPECT_TRUE(lone.left_unread && lone.records->bytes.empty());
  EXPECT_EQ(read(lone.start).seqs, (seq_list{1, 2, 3}));
  const read_step pair = reader.next().value_or(read_step{});
  EXPECT_TRUE(!pair.left_unread && pair.records && !pair.records->bytes.empty());
}

TEST_F(a_journal, is_followed_by_another_thread_without_a_false_loss) {
  std::atomic<bool> done = false;
  std::thread writing([&] {
    for (std::size_t round = 0; round < 600; ++round) write_some(round % 40 == 0 ? 700 : 20);
    done = true;
  });
  journal_reader reader(options.path);
  contents got;
  for (bool last = false; !std::exchange(last, done.load());) {
    const contents more = read_on(reader);
    got.plain += more.plain;
    got.lost += more.lost;
  }
  writing.join();
  EXPECT_EQ(got.lost, 0);
  EXPECT_TRUE(got.plain == written);
}

TEST_F(a_journal, stays_under_its_limit_and_counts_what_has_left) {
  options.limit = 2 * MiB;
  for (std::size_t round = 0; round < 400; ++round) {
    write_some(round % 10 == 0 ? 1000 : 10);
    ASSERT_LE(size_of_folder(folder.path()), options.limit);
    ASSERT_EQ(size_of_folder(folder.path()), writer->state().bytes);
  }
  EXPECT_GT(size_of_folder(folder.path()), options.limit / 2);
  const contents kept = read();
  EXPECT_EQ(kept.lost, kept.seqs.front() - 1);
  EXPECT_EQ(kept.lost + kept.seqs.size(), total());
  EXPECT_THAT(kept.causes, testing::HasSubstr("size limit"));
  EXPECT_EQ(read(journal_index(options.path).start()).lost, 0);
}

TEST_F(a_journal, compresses_a_trickle_as_well_as_a_burst) {
  for (int i = 0; i < 5000; ++i) write({{.message = "order " + std::to_string(i) + " was filled"}});
  restart();
  EXPECT_LT(size_of_folder(folder.path()), written.size() / 10);
}

TEST_F(a_journal, loses_one_chunk_to_one_bad_byte_wherever_that_is_and_counts_it) {
  for (const std::size_t count : {50U, 700U, 700U, 700U, 700U, 700U, 3U, 3U}) write_some(count);
  writer->append_end_chunk();
  writer.reset();
  std::vector<std::string> paths{path_in_journal(options.path, draft_name)};
  for (const segment& each : segments()) paths.push_back(each.path);

  std::mt19937_64 random(2);
  for (int trial = 0; trial < 60; ++trial) {
    const std::string& path = paths[random() % paths.size()];
    const std::size_t size = std::filesystem::file_size(to_path(path));
    const std::size_t offset = trial % 3 == 0 ? random() % sizeof(chunk_header) : random() % size;
    spoil(path, offset);
    const contents left = read();
    EXPECT_EQ(left.seqs.size() + left.lost, total()) << path << " at " << offset;
    EXPECT_LE(left.lost, 700);
    spoil(path, offset);
  }
}

TEST_F(a_journal, counts_a_segment_that_is_cut_short_overwritten_or_deleted_and_goes_on) {
  for (int round = 0; round < 20; ++round) write_some(700);
  restart();
  const std::vector<segment> all = segments();
  ASSERT_GE(all.size(), 4);
  writer.reset();
  std::filesystem::remove(to_path(all[1].path));
  write_file(all[2].path, noise(100'000, 3));
  std::filesystem::resize_file(to_path(all.back().path), 1000);

  const contents before = read();
  EXPECT_EQ(before.seqs.size() + before.lost, total());
  EXPECT_THAT(before.causes, testing::HasSubstr("damaged"));
  write_some(5);
  const contents after = read();
  EXPECT_EQ(after.lost, before.lost);
  EXPECT_EQ(after.seqs.size(), before.seqs.size() + 5);
}

TEST_F(a_journal, keeps_the_sound_part_of_a_damaged_draft) {
  for (int round = 0; round < 11; ++round) write_some(2);
  writer.reset();
  const std::string draft = path_in_journal(options.path, draft_name);
  spoil(draft, read_file(draft).size() / 2 + 20);
  restart();
  EXPECT_EQ(read().lost, 2);
  EXPECT_EQ(read().seqs.size(), 20);
}

TEST_F(a_journal, keeps_a_draft_whose_recovery_with_smaller_chunks_was_cut_short) {
  options.limit = GiB;
  for (const std::size_t count : {1U, 650U, 650U, 650U}) write_some(count, 207);
  writer.reset();
  const std::string draft = path_in_journal(options.path, draft_name);
  const std::string drafted = read_file(draft);
  options.limit = 32 * MiB;
  restart();
  writer.reset();

  // As if it had been killed after it sealed the first part of the draft.
  const std::vector<chunk> sealed = chunks_of(segments().at(0));
  ASSERT_EQ(sealed.size(), 3);
  std::filesystem::resize_file(to_path(segments().at(0).path), sealed[2].offset);
  write_file(draft, drafted);
  restart();
  EXPECT_EQ(read().seqs.size(), total());
}

TEST_F(a_journal, takes_no_logged_text_for_a_header) {
  write_some(700);
  const std::string segment_bytes = read_file(segments()[0].path);
  write({{.message = segment_bytes}});  // which does not compress, and so is stored as it is
  restart();
  write_some(700);
  spoil(segments()[0].path, chunks_of(segments()[0])[1].offset + 30);
  EXPECT_EQ(read().lost, 1);
  EXPECT_EQ(read().seqs.size(), 1400);
}

TEST_F(a_journal, has_new_records_after_a_position_that_a_power_cut_left_beyond_its_end) {
  write_some(1);
  write_some(10);
  const journal_position stored = writer->state().end;
  writer.reset();
  write_file(path_in_journal(options.path, draft_name), "");
  make = {.identity = 8};
  write_some(3);
  EXPECT_EQ(read(stored).seqs, (seq_list{1, 2, 3}));
}

TEST_F(a_journal, is_searched_by_queue_and_number) {
  for (int round = 0; round < 12; ++round) write_some(700);
  make = {.identity = 8};
  write_some(10);
  const journal_index index(options.path);
  for (const std::uint64_t seq : {1U, 700U, 701U, 5000U, 8400U}) {
    EXPECT_EQ(read(index.place_of(7, seq).value_or(index.end())).seqs[0],
              (seq - 1) / 700 * 700 + 1);
    EXPECT_EQ(find_in_journal(options.path, seq).value().owner->queue_identity, seq <= 10 ? 8 : 7);
  }
  EXPECT_FALSE(index.place_of(7, 8401));
  EXPECT_EQ(index.last_of(7)->last.next_seq, 8401);
  EXPECT_FALSE(find_in_journal(options.path, 8401));
}

TEST_F(a_journal, of_a_later_version_is_refused_and_left_alone) {
  write_some(1);
  writer.reset();
  const segment first = segments()[0];
  std::string bytes = read_file(first.path);
  auto header = load<chunk_header>(bytes.data());
  header.version = chunk_header::this_version + 1;
  header.checksum = checksum_of(header, first.start.journal, 0);
  store(bytes.data(), header);
  write_file(first.path, bytes);
  EXPECT_THAT(error_of([&] { restart(); }), testing::HasSubstr("upgrade"));
  EXPECT_THAT(error_of([&] { static_cast<void>(read()); }), testing::HasSubstr("upgrade"));
  EXPECT_EQ(read_file(first.path), bytes);
}

// What zstd makes may change from release to release, but what it made must always open.
TEST_F(a_journal, of_version_1_opens_and_is_continued_with_its_draft) {
  const std::string name = "00000000000000aa-00000001-0000000000000000.journal";
  const std::string stored = boost::algorithm::unhex<std::string>(
      "5c2a4d1898000000dd442281702a37eb01000000f50000009f00000000000000e81000000000000001000000"
      "0000000000000000000000004000000000000000070000000000000001000000000000003d00000000000000"
      "0000000000000000e80300000000000094000000420000000000000000000000000000000000000001000000"
      "000000000000000000000000e803000000000000940000004200000028b52ffd24f53d0100d066d00f001f57"
      "820400cf0f001f8501030066d00f0166c706900d0400c8170260c1cac03cb8316155e22728b52ffd643c02ed"
      "0200d204101690b56d08247211674645eb3133b3ede7f32bac5b950277c95c8be0962c056e676f68251e962f"
      "be8a67c2de812d71b9ec0e609e5689081584476d0f26165c760a009d5e15101db807e8aa8cc17320a7e40518"
      "03b203030f000b28039e3a5c2a4d18980000000ce078da419177980100000000000000390000000000000040"
      "0000000000000001000000000000004000000000000000410000000000000007000000000000003d00000000"
      "0000003e0000000000000000000000000000000000000000000000040000002c0000003f0100000000000040"
      "000000000000003d0000000000000000000000000000000000000000000000040000002c00000028b52ffd24"
      "4065010024023d002c00000002006400020004000300000073686f70617070706c61696e0000000003100003"
      "f665c0028ba6b167");
  std::vector<sample> samples(60, {.message = "order filled"});
  for (unsigned i = 0; i < 60; ++i) samples[i].time_ns = 1000 - 420 * (i % 3);
  samples[1] = {.severity = level::error, .low_priority = true};
  samples[2] = {.lost = 5};
  const std::string first(make(samples)->bytes.view());
  written = first + std::string(make({{.message = "plain"}})->bytes.view());
  write_file(folder / name, stored);
  EXPECT_TRUE(read().plain == written);
  const std::vector<chunk> pinned = chunks_of(segments().at(0));
  ASSERT_EQ(pinned.size(), 2);
  EXPECT_NE(pinned[0].directory_size, 0);

  // Move the second chunk to a draft.
  const auto draft_at = static_cast<std::size_t>(pinned[1].offset);
  std::string draft = stored.substr(draft_at);
  chunk_header moved = pinned[1];
  moved.range_offset = 0;
  moved.checksum = checksum_of(moved, 0xaa, 0);
  store(draft.data(), moved);
  write_file(folder / name, stored.substr(0, draft_at));
  write_file(path_in_journal(options.path, draft_name), draft);

  write_some(3);
  EXPECT_TRUE(read().plain == written);
  std::vector<std::uint32_t> versions;
  for (const chunk& each : chunks_of(segments().at(0))) versions.push_back(each.version);
  EXPECT_THAT(versions, testing::ElementsAre(1, 2, 2));
}

}  // namespace
}  // namespace logchute::test
