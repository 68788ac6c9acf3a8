// Each kind of column gives back what it got, and is small for the data that it is meant for.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "collector/journal/float_writer.h"
#include "collector/journal/shared_writer.h"
#include "collector/journal/text_writer.h"
#include "collector/journal/value_column.h"
#include "tests/support/incompressible.h"

namespace logchute::test {
namespace {

class a_column : public testing::Test {
 protected:
  // Ends the chunk, and starts reading it.
  column_reader& reader() {
    stored.clear();
    const std::size_t directory = out.finish(stored);
    return in.emplace(frames_in(stored.view()), directory, MiB);
  }

  template <class Make>
  static auto list_of(std::size_t count, Make make) {
    std::vector<decltype(make(std::uint64_t{}))> values;
    for (std::uint64_t i = 0; i < count; ++i) values.push_back(make(i));
    return values;
  }

  // These two return the stored size.
  std::size_t check_numbers(const std::vector<number_list>& columns) {
    for (const number_list& each : columns) write_shared_numbers(each, out);
    column_reader& from = reader();
    for (const number_list& each : columns) {
      const auto found = read_shared_numbers(each.size(), from).values();
      EXPECT_EQ(number_list(found.begin(), found.end()), each);
    }
    return stored.size();
  }
  std::size_t check_texts(const std::vector<std::vector<std::string>>& columns) {
    std::vector<text_column> written(columns.size());
    for (std::size_t i = 0; i < columns.size(); ++i) {
      for (const std::string& each : columns[i]) written[i].add(each, *hints);
      written[i].write(out, *hints);
    }
    column_reader& from = reader();
    for (const auto& each : columns) {
      stored_texts& found = read_texts(each.size(), from);
      EXPECT_EQ(list_of(each.size(), [&](auto i) { return std::string(found.at(i)); }), each);
    }
    return stored.size();
  }

  std::mt19937_64 random{5};
  column_writer out;
  byte_buffer stored;
  std::optional<column_reader> in;
  std::unique_ptr<dictionary_hints> hints = std::make_unique<dictionary_hints>();
};

TEST_F(a_column, of_any_numbers_is_read_back) {
  for (int trial = 0; trial < 500; ++trial) {
    const number_list pool = list_of(random() % 300 + 1, [&](auto) { return random(); });
    std::vector<number_list> columns;
    while (columns.size() < 3) {
      const std::uint64_t way = random() % 6, shift = random() % 64, base = random();
      const std::uint64_t step = random() % 2 == 0 ? 1 : random() >> random() % 64;
      columns.push_back(list_of(random() % (trial % 2 == 0 ? 20 : 600), [&](std::uint64_t i) {
        const std::uint64_t ways[] = {base + step * (random() >> shift),
                                      base + step * i + random() % 2 * (i % 3),
                                      pool[random() % pool.size()],
                                      random() % 9 == 0 ? random() : pool[i % pool.size()],
                                      random() % 2 << 63 ^ (0 - random() % 2),
                                      base};
        return ways[way];
      }));
    }
    check_numbers(columns);
  }
}

TEST_F(a_column, of_numbers_takes_little_more_than_their_information) {
  const number_list ids = list_of(4000, [&](auto) { return random(); });
  EXPECT_LT(check_numbers({list_of(4000, [](auto i) { return 7'000'000 + 3 * i; })}), 40);
  EXPECT_LT(check_numbers({list_of(4000, [&](auto) { return ids[random() % 16]; })}), 2600);
  EXPECT_LT(check_numbers({list_of(4000, [&](auto) { return random() % 256 * 1'000'000; })}), 4100);
  EXPECT_LT(check_numbers({list_of(4000, [&](auto i) { return ids[i / 8 + random() % 2]; })}),
            5500);
  EXPECT_LT(check_numbers({ids, ids, ids}), 9 * 4000);
}

TEST_F(a_column, of_any_strings_is_read_back) {
  const auto word = [&](std::uint64_t kind) -> std::string {
    const std::uint64_t number = random() >> random() % 64;
    switch (kind % 12) {
      case 0:
        return std::to_string(number);
      case 1:
        return fmt::format("{:05}", number % 1'000'000);
      case 2:
        return fmt::format("{:x}", number);
      case 3:
        return fmt::format("{:016X}", number);
      case 4:
        return fmt::format("{:016x}{:016x}", random(), number);
      case 5:
        return fmt::format("{:0{}}", number % 100, 1 + random() % 25);
      case 6:
        return fmt::format("{}ms", number % 1000);
      case 7:
        return fmt::format("k{}", number % 20);
      case 8:
        return noise(number % 9, number);
      case 9:
        return {'\0', static_cast<char>(number)};
      case 10:
        return std::to_string(number % 10'000'000'000'000'000'000U);
      default:
        return "";
    }
  };
  for (int trial = 0; trial < 300; ++trial) {
    const number_list shapes = list_of(1 + random() % 4, [&](auto) { return random(); });
    const auto values = list_of(random() % (trial % 2 == 0 ? 12 : 300), [&](auto) {
      std::string text;
      const std::uint64_t shape = shapes[random() % shapes.size()];
      for (std::uint64_t left = shape >> (40 + shape % 20); left != 0; left >>= 6) {
        text += word(random() % 200 == 0 ? random() : left) + (left % 5 == 0 ? "" : " é-");
      }
      return text;
    });
    check_texts({values, {values.begin() + std::ssize(values) / 3, values.end()}});
  }
}

TEST_F(a_column, of_messages_stores_their_numbers_as_numbers) {
  const auto messages = list_of(4000, [&](auto i) {
    return fmt::format("order {} took {}ms, id {:08x}", 500 + i, random() % 256, random() >> 32);
  });
  EXPECT_LT(check_texts({messages}), 5 * 4000 + 400);
}

TEST_F(a_column, of_floats_prints_the_same_and_keeps_no_other_digits) {
  for (int trial = 0; trial < 600; ++trial) {
    const bool is_float32 = trial % 2 == 0;
    detail::format_field field{.type = "\0ffFegG"[random() % 7]};
    if (random() % 4 != 0) field.precision = random() % (trial % 5 == 0 ? 30 : 5);
    const std::string format =
        fmt::format("{{:{}{}}}", field.precision ? fmt::format(".{}", *field.precision) : "",
                    std::string(field.type != 0 ? 1 : 0, field.type));
    const auto bits_of = [&](double value) -> std::uint64_t {
      return is_float32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                        : std::bit_cast<std::uint64_t>(value);
    };
    const auto print = [&](std::uint64_t bits) {
      const auto narrow = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
      return is_float32 ? fmt::format(fmt::runtime(format), narrow)
                        : fmt::format(fmt::runtime(format), std::bit_cast<double>(bits));
    };
    const number_list arguments = list_of(60, [&](auto) {
      const double whole = static_cast<double>(random() >> random() % 64);
      const double special[] = {0.0, -0.0, NAN, -NAN, HUGE_VAL, -HUGE_VAL, 5e-324, -1e-9};
      const std::uint64_t ways[] = {bits_of(static_cast<double>(random() % 9000) / -1000),
                                    bits_of(whole / 8), bits_of(-whole / 7e5),
                                    bits_of(special[random() % 8]), random()};
      return ways[random() % (trial % 3 == 0 ? 1 : 5)];
    });

    const float_digits digits(is_float32, field);
    number_list kept = list_of(arguments.size(), [&](auto i) { return digits.keep(arguments[i]); });
    digits.write(kept, out);
    using enum detail::argument_type;
    const value_column column(is_float32 ? float32 : float64, arguments.size(), reader());
    const number_list found = list_of(
        arguments.size(), [&](auto i) { return column.bits_of(column.numbers->values()[i]); });
    std::map<std::string, std::uint64_t> by_text;
    for (std::size_t i = 0; i < found.size(); ++i) {
      const std::string text = print(arguments[i]);
      ASSERT_EQ(print(found[i]), text) << format;
      ASSERT_EQ(by_text.try_emplace(text, found[i]).first->second, found[i]) << text;
    }
  }
}

}  // namespace
}  // namespace logchute::test
