// A search that uses the journal's templates and columns gives the answer of a plain scan.
// Try other records and queries with --gtest_random_seed=N.
#include <absl/strings/ascii.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <random>

#include "collector/query/count_records.h"
#include "collector/query/journal_source.h"
#include "collector/query/template_layout.h"
#include "collector/render/field_text.h"
#include "collector/render/record_fields.h"
#include "collector/subscribe/stored_records.h"
#include "tests/logger/fields_scene.h"
#include "tests/support/eventually.h"

namespace logchute::test {
namespace {

class a_search : public fields_scene {
 protected:
  template <class List>
  auto one_of(const List& list) {
    return list[random() % list.size()];
  }
  bool one_in(std::uint64_t count) { return random() % count == 0; }

  void collect(const strings& options) const {
    strings arguments{"collect"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    process collector = start(arguments);
    EXPECT_TRUE(eventually([&] { return logchute({"stat", "--check"}).status == 0; }));
    EXPECT_EQ(collector.stop_with(SIGINT), 0) << collector.err();
  }
  void store() {
    collect({"--journal", journal});
    batches.clear();
    all.clear();
    for (journal_reader reader(journal); const auto run = reader.next();) {
      batches.push_back(run->records);
      for (const entry each : entries(run->records->bytes.view())) all.push_back(each);
    }
  }

  // Making records -------------------------------------------------------------------------------

  // Each `kind` gives values that a column stores in another way.
  std::int64_t integer(std::uint64_t kind) {
    const auto any = static_cast<std::int64_t>(random());
    const std::int64_t ways[] = {any >> random() % 64,
                                 any % 1000,
                                 7'000'000 + ++counter,
                                 one_of(std::array{200, 200, 404, 50'000}),
                                 any & 0xffffffff,
                                 recent_id = one_in(3) ? any & INT64_MAX : recent_id,
                                 any & 15};
    return ways[kind % std::size(ways)];
  }
  double real(std::uint64_t kind) {
    const double special[] = {0.0, -0.0, NAN, -NAN, HUGE_VAL, 1e-7, one_in(9) ? 1.7e308 : 1e20,
                              2.5};
    const double ways[] = {
        static_cast<double>(integer(1)) / 100, static_cast<double>(integer(4)) / 1e6,
        std::ldexp(static_cast<double>(integer(0)), -static_cast<int>(random() % 90)),
        special[random() % 8], static_cast<double>(integer(3))};
    return ways[kind % std::size(ways)];
  }
  std::string text(std::uint64_t kind) {
    const strings ways{
        one_of(strings{"", "GET", "a b", "\"q\"\n", "École", "\xff", "5", "\u212a\u017f", {'\0'}}),
        fmt::format("blk_{}", integer(5)),
        fmt::format("10.{}.{}:80", integer(6), integer(1)),
        fmt::format("{:016x}{:016x}", random(), random()),
        fmt::format("{:08x}-{:04x}-4000-abcd-{:012x}", integer(4), integer(6), integer(4)),
        fmt::format("took {:05}ms, {:X} at 0x{:x}", integer(2) % 2000, integer(4), integer(6)),
        fmt::format("{}{}", one_of(strings{"ada", "eve", "x1y"}), integer(6)),
        noise(random() % 40, random())};
    return ways[kind % ways.size()];
  }

  // `statement` decides the format and the kinds of its values.
  void log_one(std::uint64_t statement) {
    const strings integers{"", "", "", ":x", ":#X", ":08x", ":+", ":7", ":<9", ":05", ":*^9", ":b"};
    const strings reals{"",     "",   ":.2f",  ":.0f", ":+9.3f", ":08.1f",
                        ":.2e", ":g", ":.25f", ":0>7", ":09"};
    const strings texts{"", "", "", ":>12", ":_<5"};
    std::mt19937_64 shape(statement);
    std::string format;
    const auto add = [&](const strings& specs, const std::string& id = "") {
      format += strings{" a=", " a=", " b=", " Took ", ".", "", "-", " c=\"", "0"}[shape() % 9];
      format += '{' + id + specs[shape() % specs.size()] + '}';
    };
    std::optional<context> scope;
    if (shape() % 4 == 0) scope.emplace("request", text(shape()));
    if (shape() % 6 == 0) scope.emplace("a", integer(shape()));
    logger& target = *std::array{&log, &log, &other, &with_formatter}[shape() % 4];
    const auto severity = static_cast<spdlog::level::level_enum>(2 + shape() % 3);
    const spdlog::source_loc where{"src/main.cpp", static_cast<int>(shape() % 3), "main"};
    const auto call = [&](const auto&... args) {
      format += shape() % 2 == 0 ? " ms" : "";
      if (shape() % 3 != 0) return target.log(where, severity, fmt::runtime(format), args...);
      target.log(where, severity, fmt::format(fmt::runtime(format), args...));
    };
    const std::array kinds{shape(), shape(), shape(), shape()};
    if (kinds[3] % 4 == 0) {
      for (const strings& specs : {integers, reals, texts}) add(specs);
      call(integer(kinds[0]), real(kinds[1]), text(kinds[2]));
    } else if (kinds[3] % 4 == 1) {
      for (const strings& specs : {texts, strings{"", ":x", ":#010x"}, texts}) add(specs);
      call(text(kinds[0]), static_cast<std::uint64_t>(integer(kinds[1])), text(kinds[2]));
    } else if (kinds[3] % 4 == 2) {
      for (const strings& specs : {strings{""}, reals, strings{""}, strings{"", ":6"}}) add(specs);
      call(std::vector{integer(6), integer(1)}, static_cast<float>(real(kinds[0])),
           static_cast<char>('A' + integer(6)), one_in(9));
    } else {
      add(reals, "x");
      call(fmt::arg("x", real(kinds[0])), fmt::arg("n", integer(kinds[1])),
           fmt::arg("w", text(kinds[2])));
    }
  }

  void log_some(int count, std::uint64_t statements) {
    const std::uint64_t first = random();
    for (int i = 0; i < count; ++i) {
      log_one(first + random() % statements);
      if (one_in(500)) {
        EXPECT_TRUE(writer(name).write(text(random())));
      }
    }
  }

  // Making queries -------------------------------------------------------------------------------

  record any_record() { return decode(one_of(all)); }

  std::string part_of(std::string_view whole) {
    const std::size_t start = random() % (whole.size() + 1);
    std::string part(whole.substr(start, 1 + random() % (one_in(2) ? 8 : 40)));
    if (one_in(8) && !part.empty()) part[random() % part.size()] = one_of(std::string("07f. -"));
    return one_in(2) && part.find_first_of("\\.+*?()[]{}^$") == part.npos ? part
                                                                          : RE2::QuoteMeta(part);
  }
  std::string expression_for(std::string_view whole) {
    const strings ways{part_of(whole),
                       part_of(whole),
                       part_of(whole),
                       "(?i)" + part_of(absl::AsciiStrToUpper(std::string(whole))),
                       part_of(whole) + '|' + part_of(any_record().message),
                       part_of(whole) + ".*" + part_of(whole),
                       part_of(whole) + one_of(strings{"\\d", "[0-2]", "$", "\\b", "(a|ms)?"}),
                       one_of(strings{"(?i)ks", "(?i)école", "École", "\\d{9}", "^$", "nan"})};
    return one_of(ways);
  }
  std::string any_condition() {
    const record item = any_record();
    std::vector<std::pair<std::string, std::string>> keys{
        {"line", "1"}, {"file", "main.cpp"}, {"thread", std::to_string(item.header.thread)}};
    record_fields fields;
    for (const field& each : fields.of(item)) {
      keys.insert(keys.end(), 5, {std::string(each.name), std::string(each.value)});
    }
    auto [key, value] = one_of(keys);
    const std::string comparison = one_of(strings{"=", "=", "=", "!=", "<", "<=", ">", ">=", "~"});
    if (one_in(6)) value += one_of(strings{".0", "0", "e0", "1"});
    return fmt::format("{}{}'{}'", key, comparison,
                       comparison == "~" ? expression_for(value) : value);
  }
  criteria any_criteria() {
    criteria wanted{.pattern_covers_fields = one_in(3)};
    if (one_in(2)) {
      const record item = any_record();
      std::string line(item.message);
      if (wanted.pattern_covers_fields) append_unshown_fields(item, line);
      wanted.pattern = expression_for(line);
    }
    while (one_in(wanted.pattern.empty() && wanted.conditions.empty() ? 1 : 8) && !one_in(4)) {
      wanted.conditions.push_back(any_condition());
    }
    if (one_in(8)) wanted.topics = {"other"};
    if (one_in(8)) wanted.least_level = level::warning;
    if (one_in(8)) wanted.since_ns = any_record().header.time_ns;
    if (one_in(8)) wanted.until_ns = any_record().header.time_ns;
    return wanted;
  }
  count_request any_grouping() {
    const strings keys{"logger", "level", "process", "template", "template", "thread",
                       "line",   "a",     "a_2",     "b",        "request",  "x"};
    count_request grouping{.every = std::chrono::milliseconds(one_in(3) ? 1 + random() % 30 : 0)};
    while (!one_in(2)) grouping.keys.push_back(one_of(keys));
    return grouping;
  }

  // Answering them -------------------------------------------------------------------------------

  // The bytes of the records that match. `read` counts those that the source has given.
  strings search(const filter& matching, std::uint64_t last, std::size_t* read = nullptr) {
    journal_source source(journal, one_in(2) ? reading_threads::normal : reading_threads::none);
    strings found;
    record_reader(source, matching, {.count = last}).read_all([&](const read_step& step) {
      EXPECT_EQ(step.lost, 0);
      for (const entry each : entries(step.bytes())) {
        if (matching.admits(decode(each))) found.emplace_back(each.bytes());
        if (read != nullptr) ++*read;
      }
    });
    return found;
  }
  static std::string table_of(const record_counter& counter) {
    return printed_by([&](output& out) {
      for (const count_row& row : counter.rows(UINT64_MAX)) {
        counter.write_json(row, out);
        out.append(row.source);
      }
      out.append(fmt::format("{} {}", counter.total().lost, counter.absent_keys().size()));
    });
  }

  // Returns how many log records match.
  std::size_t check(const filter& matching) {
    const count_request grouping = any_grouping();
    SCOPED_TRACE(fmt::format("by {} every {} ns", grouping.keys, grouping.every.count()));
    // A journal may pass over the loss notices that are outside the filter's times.
    const bool has_times = matching.since_ns() != INT64_MIN || matching.until_ns() != INT64_MAX;
    record_counter scanned(grouping);
    strings wanted;
    for (const entry each : all) {
      const record item = decode(each);
      if (!matching.admits(item) || (has_times && item.lost != 0)) continue;
      wanted.emplace_back(each.bytes());
      scanned.add(item);
    }

    strings found = search(matching, subscription::all);
    const std::size_t last = std::min<std::size_t>(found.size(), 1 + random() % 300);
    EXPECT_TRUE(last == 0 || search(matching, last) == strings(found.end() - last, found.end()));
    if (has_times)
      std::erase_if(found, [](auto& each) { return decode(*entries(each)).lost != 0; });
    EXPECT_EQ(found.size(), wanted.size());
    EXPECT_TRUE(found == wanted);

    record_counter counted(scanned.request());
    journal_source source(journal, reading_threads::normal);
    count_records(source, matching, counted);
    if (has_times) scanned.add_lost(counted.total().lost);
    EXPECT_TRUE(table_of(counted) == table_of(scanned));
    return scanned.total().records;
  }

  std::mt19937_64 random{static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed))};
  std::int64_t counter = 0;
  std::int64_t recent_id = 0;
  logger other{"other", to};
  std::string journal = folder / "journal";
  std::vector<record_batch_ptr> batches;
  std::vector<entry> all;
};

TEST_F(a_search, gives_the_answer_of_a_plain_scan) {
  other.set_pattern("%t %v");
  for (const auto& [count, statements] : {std::pair{2500, 12}, {300, 200}, {1500, 25}}) {
    log_some(count, statements);
    store();
    log_some(3, 1);  // these become a loss notice
    collect({"--file", folder / "elsewhere.log"});
  }
  ASSERT_NE(std::ranges::count_if(all, [](auto each) { return decode(each).lost != 0; }), 0);

  int selective = 0;
  for (int trial = 0; trial < 200 && !HasFailure(); ++trial) {
    const criteria wanted = any_criteria();
    SCOPED_TRACE(fmt::format("{}", subscription{.wanted = wanted}.to_query()));
    std::optional<filter> matching;
    try {
      matching.emplace(wanted);
    } catch (const error&) {
      continue;  // a part of a text may not be UTF-8
    }
    const std::size_t matches = check(*matching);
    selective += matches != 0 && matches < all.size() / 10 ? 1 : 0;
  }
  EXPECT_GT(selective, 40);
}

TEST_F(a_search, finds_floats_whose_text_is_not_their_stored_digits) {
  log.info("padded {:08}", 1.5);
  log.info("padded {:08}", 0.0625);
  log.info("tie {:f}", 16.0078125F);
  store();
  for (const char* text : {"000001[.]5", "16[.]007812"}) {
    EXPECT_EQ(search(filter({.pattern = text}), subscription::all).size(), 1) << text;
  }
}

TEST_F(a_search, of_history_formats_only_the_batches_that_it_reads) {
  log_some(50, 5);
  store();
  log_some(50, 5);
  store();
  history::snapshot recent;
  for (journal_reader reader(journal); const auto reached = reader.peek();) {
    const chunk& found = reached->found;
    recent.record_batches.push_back(reached->file->read(found, call_form::unformatted));
    recent.end.advance(position::at(found.queue, found.next_seq));
    reader.pass(found);
  }
  const record_batch_ptr oldest = recent.record_batches.front();
  ASSERT_FALSE(oldest->unformatted.empty());
  const auto last = [&](std::ptrdiff_t count) {
    strings found;
    stored_records stored(recent, nullptr);
    stored.read_before({}, count, filter({}), [&](auto, const entry& each, const record&) {
      found.emplace_back(each.bytes());
      EXPECT_GT(oldest.use_count(), 2) << "the query has put a formatted copy in its place";
      return true;
    });
    return found;
  };
  for (const std::ptrdiff_t count : {1, 70}) {
    strings wanted;
    for (const entry each : std::span(all).last(count)) wanted.emplace_back(each.bytes());
    EXPECT_TRUE(last(count) == wanted) << count;
  }
}

TEST(counters_that_share_memory, are_large_only_one_at_a_time) {
  const auto filled = [] {
    record_counter counter({.keys = {"thread"}, .shares_memory = true});
    for (std::uint32_t i = 0; i < 20'000; ++i) counter.add({.header = {.thread = i}});
    return counter;
  };
  std::optional first = filled();
  EXPECT_EQ(first->total().forgotten, 0);
  EXPECT_GT(filled().total().forgotten, 0);
  first.reset();
  EXPECT_EQ(filled().total().forgotten, 0);
}

TEST(a_template_layout, refuses_a_call_whose_fields_are_places_in_a_text) {
  const detail::site_definition site{
      .types = static_cast<std::uint64_t>(detail::argument_type::signed_integer), .format_size = 2};
  std::string stored(bytes_of(template_head{record_form::call}));
  put_varint(std::back_inserter(stored), sizeof site + 2);
  stored.append(bytes_of(site)).append("{}");
  EXPECT_NO_THROW(template_layout{record_template(stored)});
  stored += bytes_of(part_head{extra_tag::printed_fields, 0, part_form::value, 1});
  EXPECT_THROW(template_layout{record_template(stored)}, damaged_columns);
}

TEST_F(a_search, formats_little_more_than_it_finds) {
  for (int i = 0; i < 3000; ++i) {
    log.info("user={} paid {:.2f} EUR, id {:08x}", i, i / 8.0, 0x01000193U * i);
    other.info(fmt::format("order {} is at 10.0.{}.{}", 7000 + i, i / 256, i % 256));
  }
  store();
  for (const criteria& wanted :
       std::initializer_list<criteria>{{.pattern = "=2345 paid"},
                                       {.pattern = "(?i)293.12 eur"},
                                       {.pattern = "290e6b8b|no such text"},
                                       {.pattern = R"(order 9345.*10\.0\.9\.41)"},
                                       {.conditions = {"user=2345"}},
                                       {.conditions = {"user>2344.5", "user<=2345"}}}) {
    std::size_t read = 0;
    EXPECT_EQ(search(filter(wanted), subscription::all, &read).size(), 1) << wanted.pattern;
    EXPECT_LT(read, 20) << wanted.pattern;
  }
}

}  // namespace
}  // namespace logchute::test
