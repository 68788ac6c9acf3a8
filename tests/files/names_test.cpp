// The decisions that need no file: names, periods and retention.
#include <absl/time/time.h>

#include <random>

#include "collector/file/retention.h"
#include "collector/file/rotation.h"
#include "collector/render/json.h"
#include "tests/files/file_scene.h"

namespace logchute::test {
namespace {

std::string file_name_for(const std::string& logger) {
  return to_utf8(
      to_path(path_template({.path = "logs/{logger}.log"}).path_for(logger, "")).filename());
}

TEST(a_name_in_a_path, is_kept_where_it_is_harmless) {
  for (const std::string logger : {"db", "db.pool", "Net-IO_2", "заказы", "a b", "console"}) {
    EXPECT_EQ(file_name_for(logger), logger + ".log");
  }
}

TEST(a_name_in_a_path, is_changed_where_it_is_not) {
  EXPECT_EQ(file_name_for("../../x"), "_._.._x.log");
  EXPECT_EQ(file_name_for("C:\\x"), "C__x.log");
  EXPECT_EQ(file_name_for("CON"), "_CON.log");
  EXPECT_EQ(file_name_for("lpt1 .x"), "_lpt1 .x.log");
  EXPECT_EQ(file_name_for("-rf"), "_rf.log");
  EXPECT_EQ(file_name_for("a\x1b[2J\xc2\x9b\n"), "a_[2J__.log");
  EXPECT_EQ(file_name_for(""), "default.log");
  EXPECT_EQ(file_name_for("{process}"), "{process}.log");
  EXPECT_NE(file_name_for(std::string(500, 'x') + '1'), file_name_for(std::string(500, 'x') + '2'));
}

TEST(a_name_in_a_path, never_leaves_the_folder_or_looks_like_a_rotated_file) {
  const strings pieces{
      ".",    "..",   "/",    "\\",  std::string(1, '\0'),       " ",    "é",
      "\xff", "\xc2", ".zst", "nul", ".2027-01-01_09-30-00.123", ".log", std::string(70, 'x')};
  const path_template paths({.path = "logs/{process}/{logger}"});
  std::minstd_rand random(1);
  std::string scratch;
  for (int round = 0; round < 5000; ++round) {
    std::string given;
    for (auto count = random() % 6; count-- > 0;) given += pieces[random() % pieces.size()];
    const std::string path = paths.path_for(given, given);
    const fs::path place = to_path(path).lexically_normal();
    ASSERT_EQ(place.parent_path().parent_path(), "logs") << path;
    ASSERT_LE(to_utf8(place.filename()).size(), 81) << path;
    ASSERT_EQ(valid_utf8(path, scratch), path);
    ASSERT_EQ(path.find('\0'), std::string::npos);
    ASSERT_FALSE(rotated_name::parse(path)) << path;
    ASSERT_TRUE(paths.owns(path)) << path;
    const auto rotated = rotated_name::parse(rotated_name{path, 1234}.path());
    ASSERT_TRUE(rotated && rotated->live_path == path) << path;
  }
}

TEST(a_rotated_name, keeps_the_stem_and_the_extension) {
  using form = rotated_name::form;
  const rotated_name name{"app.v2.log", 1'798'795'800'123};
  EXPECT_EQ(name.path(), "app.v2.2027-01-01_09-30-00.123.log");
  EXPECT_EQ(name.path(form::compressed), "app.v2.2027-01-01_09-30-00.123.log.zst");
  for (const form shape : {form::plain, form::compressed, form::draft, form::marker}) {
    const rotated_name parsed = rotated_name::parse(name.path(shape)).value_or(rotated_name{});
    EXPECT_EQ(std::tie(parsed.live_path, parsed.stamp, parsed.shape),
              std::tie(name.live_path, name.stamp, shape));
  }
}

// Berlin in 2027.
std::string period_end(const rotation_options& rotation, const std::string& time) {
  const auto offset = [](std::int64_t at) {
    return at >= 1'806'195'600 && at < 1'824'944'400 ? 7200 : 3600;
  };
  absl::Time parsed;
  EXPECT_TRUE(absl::ParseTime("%Y-%m-%d %H:%M%Ez", "2027-" + time, &parsed, nullptr));
  const std::int64_t end = end_of_period(rotation, absl::ToUnixNanos(parsed), offset);
  return absl::FormatTime("%m-%d %H:%M%Ez", absl::FromUnixNanos(end),
                          absl::FixedTimeZone(offset(end / 1'000'000'000)));
}

TEST(a_period, ends_by_the_local_clock) {
  EXPECT_EQ(period_end({.every = 24h}, "01-01 23:59+01:00"), "01-02 00:00+01:00");
  EXPECT_EQ(period_end({.every = 24h}, "01-02 00:00+01:00"), "01-03 00:00+01:00");
  EXPECT_EQ(period_end({.every = 15min}, "01-01 09:31+01:00"), "01-01 09:45+01:00");
  EXPECT_EQ(period_end({.every = 7 * 24h}, "01-01 09:30+01:00"), "01-04 00:00+01:00");
  EXPECT_EQ(period_end({.at = 150min}, "01-01 02:29+01:00"), "01-01 02:30+01:00");
  EXPECT_EQ(period_end({.at = 150min}, "01-01 02:30+01:00"), "01-02 02:30+01:00");
}

TEST(a_period, follows_the_clocks_when_they_change) {
  EXPECT_EQ(period_end({.every = 24h}, "03-28 00:00+01:00"), "03-29 00:00+02:00");
  EXPECT_EQ(period_end({.every = 24h}, "10-31 00:00+02:00"), "11-01 00:00+01:00");
  EXPECT_EQ(period_end({.at = 150min}, "03-27 12:00+01:00"), "03-28 03:30+02:00");
  EXPECT_EQ(period_end({.every = 1h}, "03-28 01:30+01:00"), "03-28 03:00+02:00");
  EXPECT_EQ(period_end({.every = 1h}, "10-31 02:30+02:00"), "10-31 02:00+01:00");
}

TEST(retention, counts_for_each_live_file_and_weighs_them_all_together) {
  const auto stamps_taken = [](auto take, const archive_options& limits) {
    std::vector<rotated_file> files{
        {{"a", 4}, 10, 1h}, {{"a", 3}, 10, 2h}, {{"b", 2}, 50, 3h}, {{"a", 1}, 1, 4h}};
    std::vector<std::int64_t> stamps;
    for (const rotated_file& file : take(files, limits)) stamps.push_back(file.name.stamp);
    EXPECT_EQ(files.size() + stamps.size(), 4);
    return stamps;
  };
  EXPECT_THAT(stamps_taken(take_expired, {.compress = true}), ElementsAre());
  EXPECT_THAT(stamps_taken(take_excess, {.compress = true}), ElementsAre());
  EXPECT_THAT(stamps_taken(take_expired, {.keep = 1}), ElementsAre(1, 3));
  EXPECT_THAT(stamps_taken(take_expired, {.keep_for = 150min}), ElementsAre(1, 2));
  EXPECT_THAT(stamps_taken(take_excess, {.keep_size = 69}), ElementsAre(1, 2));
  EXPECT_THAT(stamps_taken(take_excess, {.keep_size = 70}), ElementsAre(1));
}

}  // namespace
}  // namespace logchute::test
