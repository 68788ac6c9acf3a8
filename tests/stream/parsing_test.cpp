#include <gtest/gtest.h>

#include "collector/net/access.h"
#include "shared/util/glob.h"
#include "tests/stream/samples.h"

namespace logchute::test {
namespace {

TEST(parsing, a_range_includes_both_ends_and_stops_at_the_end) {
  const auto part = [](const char* range) { return byte_range::parse(range).of("0123456789"); };
  EXPECT_EQ(part("2-4"), "234");
  EXPECT_EQ(part("7-"), "789");
  EXPECT_EQ(part("-2"), "89");
  EXPECT_EQ(part("8-18446744073709551615"), "89");
  EXPECT_EQ(part("10-20"), "");
  for (const char* each : {"", "-", "5", "4-2", "a-2", "1-b", "1-2-3"}) {
    EXPECT_THROW(part(each), error) << each;
  }
}

TEST(parsing, globs_match_as_in_a_shell) {
  EXPECT_TRUE(matches_glob("a*.?u", "app.orders.eu"));
  EXPECT_TRUE(matches_glob("db[0-3x]", "db2"));
  EXPECT_TRUE(matches_glob("db[1]", "db[1]"));
  EXPECT_TRUE(matches_glob("*", ""));
  EXPECT_FALSE(matches_glob("db[!0-3]", "db2"));
  EXPECT_FALSE(matches_glob("orders", "orders.eu"));
  EXPECT_FALSE(matches_glob("*a*a*a*a*a*a*a*a*a*a*a*a*b", std::string(500, 'a')));
}

TEST(parsing, a_subscription_survives_its_trip_through_a_url) {
  const http::pairs query{{"topic", "a b&c=+%\r\n\xff"},
                          {"exclude", ""},
                          {"process", "12"},
                          {"level", "error"},
                          {"grep", "\\d+#?"},
                          {"since", "2027-01-01T00:00:00.000000001+00:00"},
                          {"n", "all"},
                          {"cursor", "ff-1-2-3_a-4-5-6"},
                          {"bytes", "-9"},
                          {"follow", "0"},
                          {"ordered", "1"},
                          {"format", "frames"}};
  const auto request = http::parse_request(http::to_bytes({"/records", query}, "localhost"));
  const subscription asked = subscription::from_query(request.value_or(http::request{}).query);
  EXPECT_EQ(asked.to_query(), query);
}

TEST(parsing, a_wrong_cursor_address_or_filter_is_refused) {
  for (const char* each : {"", "7", "7-1-2", "7-1-2-3-4", "z-1-2-3", "7-1-2-3_"}) {
    EXPECT_THROW(cursor::parse(each), error) << each;
  }
  for (const char* each : {"7070", ":7070", "host:", "host:70000"}) {
    EXPECT_THROW(parse_address(each), error) << each;
  }
  EXPECT_EQ(parse_address("[::1]:80").host, "::1");
  EXPECT_THROW(filter({.pattern = "("}), error);
  EXPECT_THROW(filter({.pattern = "\\pL{1000}"}), error);
  EXPECT_THROW(filter({.topics = std::vector<std::string>(65, "a")}), error);
}

TEST(parsing, frames_may_be_cut_anywhere_and_fragments_must_fit_together) {
  const record_batch_ptr records = record_batch_maker()({{std::string(100, 'x')}});
  const std::string_view whole = records->bytes.view();
  const auto fragments = [&](std::size_t second_at) {
    const frame_batch::frame frame{frame_kind::fragment, {}, 1, whole};
    wire bytes;
    encode_frames({{frame, frame}, {whole.substr(0, 50), whole.substr(second_at)}}, bytes);
    return flatten(bytes);
  };
  cursor reached;
  std::string delivered;
  frame_reader reader(reached, [&](std::uint64_t, std::string_view plain) { delivered += plain; });
  std::string pending;
  for (const char each : fragments(50)) pending.erase(0, reader.read(pending += each));
  EXPECT_EQ(delivered, whole);
  EXPECT_THROW(reader.read(fragments(51)), error);
}

}  // namespace
}  // namespace logchute::test
