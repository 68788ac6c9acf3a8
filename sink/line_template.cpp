// Applies one of spdlog's patterns, such as "[%H:%M:%S.%e] %v", without using spdlog. A
// line_template is a line in which only the message and the fraction of the second are still
// missing. A "flag" is one item of a pattern, such as %v. MDC is spdlog's mapped diagnostic
// context: the keys and values that a thread adds to its records.
#include "sink/line_template.h"

#include <array>
#include <charconv>
#include <chrono>

#include "logchute/detail/line_pattern.h"
#include "shared/platform/platform.h"
#include "shared/record/record.h"

namespace logchute::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view known_flags = "+nlLtvaAbhBcCYDxmdHIMSefFEprRTXzP^$@sg#!%&";
constexpr std::string_view elapsed_flags = "oiuO";  // these print the time since the last record
constexpr std::size_t most_flags = 128;  // limits how much a pattern can make a record grow

constexpr std::array<std::string_view, 7> weekday_names{
    "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};
constexpr std::array<std::string_view, 12> month_names{
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};

constexpr auto three_digits = [] {
  std::array<std::array<char, 3>, 1000> all{};
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i] = {static_cast<char>('0' + i / 100), static_cast<char>('0' + i / 10 % 10),
              static_cast<char>('0' + i % 10)};
  }
  return all;
}();

// Calls on_text(text) and on_flag(letter, padding), by spdlog's grammar: %[-=][width[!]]letter.
template <class OnText, class OnFlag>
void read_pattern(std::string_view rest, OnText on_text, OnFlag on_flag) {
  const auto take = [&](std::string_view letters) {
    if (rest.empty() || letters.find(rest.front()) == std::string_view::npos) return '\0';
    const char taken = rest.front();
    rest.remove_prefix(1);
    return taken;
  };
  while (!rest.empty()) {
    const std::string_view text = rest.substr(0, rest.find('%'));
    on_text(text);
    rest.remove_prefix(std::min(text.size() + 1, rest.size()));

    flag_padding padding;
    const char side = take("-=");
    for (char digit = 0; (digit = take("0123456789")) != 0; padding.enabled = true) {
      padding.width = static_cast<std::uint8_t>(std::min(padding.width * 10 + digit - '0', 64));
    }
    if (padding.enabled && side != 0) {
      padding.where = side == '-' ? flag_padding::side::right : flag_padding::side::center;
    }
    padding.truncate = padding.enabled && take("!") != 0;
    if (rest.empty()) return;
    const char letter = rest.front();
    if (known_flags.find(letter) != std::string_view::npos ||
        elapsed_flags.find(letter) != std::string_view::npos) {
      on_flag(letter, padding);
    } else if (std::exchange(padding.truncate, false)) {
      on_flag('!', padding);  // the `!` was the flag %!, and `letter` is plain text
      on_text(rest.substr(0, 1));
    } else {
      on_text("%");
      on_text(rest.substr(0, 1));
    }
    rest.remove_prefix(1);
  }
}

// Pads the part of `text` that begins at `start`, as if that part had `size` bytes. Returns how
// many spaces were inserted before that part.
std::size_t pad(std::string& text, std::size_t start, std::size_t size, flag_padding padding) {
  if (!padding.enabled) return 0;
  if (size >= padding.width) {
    if (padding.truncate)
      text.resize(text.size() - std::min(size - padding.width, text.size() - start));
    return 0;
  }
  const std::size_t spaces = padding.width - size;
  const std::size_t before = padding.where == flag_padding::side::left     ? spaces
                             : padding.where == flag_padding::side::center ? spaces / 2
                                                                           : 0;
  text.insert(start, before, ' ').append(spaces - before, ' ');
  return before;
}

}  // namespace

class line_template::builder {
 public:
  builder(line_template& into, const defined_call& call)
      : line_(into), text_(into.text_), call_(call) {
    using namespace std::chrono;
    if (has(line_pattern::utc)) offset_ = 0;
    // The time may come from a damaged record, so clamp it to prevent an overflow.
    const sys_seconds local{
        seconds(std::clamp<std::int64_t>(call.context.second, -(1LL << 36), 1LL << 36) + offset_)};
    const sys_days day = floor<days>(local);
    const year_month_day date(day);
    year_ = static_cast<int>(date.year());
    month_ = static_cast<unsigned>(date.month());
    day_ = static_cast<unsigned>(date.day());
    weekday_ = weekday(day).c_encoding();
    second_of_day_ = static_cast<unsigned>((local - day).count());
  }

  void add(std::string_view pattern) {
    read_pattern(
        pattern, [&](std::string_view text) { text_ += text; },
        [&](char letter, flag_padding padding) {
          if (++flags_ <= most_flags) add_flag(letter, padding);
        });
  }

 private:
  [[nodiscard]] bool has(std::uint8_t flag) const {
    return (call_.context.pattern_flags & flag) != 0;
  }
  [[nodiscard]] place here() const {
    return {static_cast<std::uint32_t>(text_.size()),
            static_cast<std::uint32_t>(line_.messages_.size())};
  }

  void add_flag(char letter, flag_padding padding) {
    const std::size_t start = text_.size();
    switch (letter) {
      case '+':
        return add_default_line();
      case 'v':
        return line_.messages_.push_back({here().at, padding});
      case '^':
        line_.color_start_ = here();
        return;
      case '$':
        line_.color_end_ = here();
        return;
      case '%':
        text_ += '%';
        return;
      case 'e':
      case 'f':
      case 'F':
        return add_fraction(letter == 'e' ? 3 : letter == 'f' ? 6 : 9, padding);
      default:
        add_value(letter);
    }
    const bool wide_date = (letter == 'D' || letter == 'x') && has(line_pattern::wide_date);
    pad(text_, start, letter == 'c' ? 24 : wide_date ? 10 : text_.size() - start, padding);
  }

  void add_default_line() {
    add("[%Y-%m-%d %H:%M:%S.%e] ");
    if (!call_.logger.empty()) add("[%n] ");
    add("[%^%l%$] ");
    if (call_.site.line != 0) add("[%s:%#] ");
    add(call_.mdc.empty() ? "%v" : "[%&] %v");
  }

  void add_fraction(std::uint32_t digits, flag_padding padding) {
    place where = here();
    text_.append(digits, '0');
    where.at += static_cast<std::uint32_t>(pad(text_, where.at, digits, padding));
    line_.fractions_.push_back(
        {where, padding.truncate ? std::min<std::uint32_t>(digits, padding.width) : digits});
  }

  void add_number(auto value) {
    char digits[24];
    text_.append(digits, std::to_chars(digits, digits + sizeof digits, value).ptr);
  }
  void add_two_digits(unsigned value) { text_.append(&three_digits[value % 100][1], 2); }

  void add_value(char letter) {
    const unsigned hour = second_of_day_ / 3600;
    const bool located = call_.site.line != 0;
    switch (letter) {
      // clang-format off
      case 'n': text_ += call_.logger; break;
      case 'l': text_ += name_of(call_.site.level); break;
      case 'L': text_ += "TDIWECO"[static_cast<int>(call_.site.level)]; break;
      case 't': add_number(call_.context.thread); break;
      case 'P': add_number(call_.context.pid); break;
      case '&': add_mdc(); break;

      case '@': if (located) add("%g:%#"); break;
      case 'g': if (located) text_ += call_.file; break;
      case 's': if (located) text_ += call_.file.substr(call_.site.short_file_at); break;
      case '#': if (located) add_number(call_.site.line); break;
      case '!': if (located) text_ += call_.function; break;

      case 'Y': add_number(year_); break;
      case 'C': add_two_digits(static_cast<unsigned>(year_)); break;
      case 'm': add_two_digits(month_); break;
      case 'B': text_ += month_names[month_ - 1]; break;
      case 'b':
      case 'h': text_ += month_names[month_ - 1].substr(0, month_ == 9 && has(line_pattern::long_september) ? 4 : 3); break;
      case 'd': add_two_digits(day_); break;
      case 'A': text_ += weekday_names[weekday_]; break;
      case 'a': text_ += weekday_names[weekday_].substr(0, 3); break;
      case 'H': add_two_digits(hour); break;
      case 'I': add_two_digits(hour > 12 ? hour - 12 : hour); break;
      case 'p': text_ += hour >= 12 ? "PM" : "AM"; break;
      case 'M': add_two_digits(second_of_day_ / 60 % 60); break;
      case 'S': add_two_digits(second_of_day_ % 60); break;
      case 'E': add_number(call_.context.second); break;
      case 'z': add_zone(); break;

      case 'D':
      case 'x': add("%m/%d/%C"); break;
      case 'R': add("%H:%M"); break;
      case 'T':
      case 'X': add("%H:%M:%S"); break;
      case 'r': add("%I:%M:%S %p"); break;
      case 'c': add("%a %b "); add_number(day_); add(" %T %Y"); break;
      default: break;
        // clang-format on
    }
  }

  void add_zone() {
    const auto minutes = static_cast<unsigned>(std::abs(offset_ / 60));
    text_ += offset_ / 60 < 0 ? '-' : '+';
    add_two_digits(minutes / 60);
    text_ += ':';
    add_two_digits(minutes % 60);
  }

  // Appends the MDC values in the form "key:value key:value".
  void add_mdc() {
    std::string_view rest = call_.mdc;
    for (int part = 0; rest.size() >= sizeof(std::uint32_t); ++part) {
      const std::string_view text =
          rest.substr(sizeof(std::uint32_t), load<std::uint32_t>(rest.data()));
      rest.remove_prefix(sizeof(std::uint32_t) + text.size());
      text_.append(part == 0 ? "" : part % 2 == 0 ? " " : ":").append(text);
    }
  }

  line_template& line_;
  std::string& text_;
  const defined_call& call_;
  std::size_t flags_ = 0;
  std::int32_t offset_ = call_.context.utc_offset;
  int year_;
  unsigned month_, day_, weekday_, second_of_day_;
};

void line_template::prepare(const defined_call& call) {
  text_.clear();
  messages_.clear();
  fractions_.clear();
  color_start_ = color_end_ = {};
  builder(*this, call).add(call.pattern.empty() ? "%+"sv : call.pattern);
  text_ += call.eol;
}

void line_template::put_fraction(char* to, std::uint32_t nanoseconds, std::uint32_t digits) {
  const std::uint32_t groups[] = {nanoseconds / 1'000'000 % 1000, nanoseconds / 1000 % 1000,
                                  nanoseconds % 1000};
  const std::uint32_t* group = groups;
  for (; digits >= 3; digits -= 3) to = store(to, three_digits[*group++]);
  for (std::uint32_t i = 0; i < digits; ++i) to[i] = three_digits[*group][i];
}

char* line_template::put_any(char* line, std::uint32_t nanoseconds, std::string_view message,
                             line_extra& found) const {
  std::vector<std::uint32_t> added{0};  // added[n] is the size of the message's first n copies
  char* to = line;
  std::size_t from = 0;
  for (const message_hole& hole : messages_) {
    std::string padded(message);
    pad(padded, 0, padded.size(), hole.padding);
    to = put(put(to, std::string_view(text_).substr(from, hole.at - from)), padded);
    from = hole.at;
    added.push_back(added.back() + static_cast<std::uint32_t>(padded.size()));
  }
  to = put(to, std::string_view(text_).substr(from));
  finish(
      line, nanoseconds, [&](place where) { return where.at + added[where.messages_before]; },
      found);
  found.line_size = static_cast<std::uint32_t>(to - line);
  return to;
}

bool collector_can_apply(std::string_view pattern) {
  std::size_t flags = 0;
  bool padded_mdc = false;
  read_pattern(
      pattern, [](std::string_view) {},
      [&](char letter, flag_padding padding) {
        // A flag that expands to several other flags counts as 16.
        flags += "+cDxRTXr@"sv.find(letter) == std::string_view::npos ? 1 : 16;
        padded_mdc = padded_mdc || (letter == '&' && padding.enabled);
      });
  return !pattern.empty() && is_stateless(pattern) && !padded_mdc && flags <= most_flags;
}

bool is_stateless(std::string_view pattern) {
  bool stateless = true;
  read_pattern(
      pattern, [](std::string_view) {},
      [&](char letter, flag_padding) {
        stateless = stateless && elapsed_flags.find(letter) == std::string_view::npos;
      });
  return stateless;
}

std::string collectors_line(const line_pattern& pattern, const sample_call& sample,
                            std::string_view mdc) {
  defined_call call{.context = {.second = sample.second,
                                .thread = sample.thread,
                                .pid = platform::process_id(),
                                .utc_offset = platform::utc_offset(sample.second),
                                .pattern_flags = pattern.flags},
                    .site = {.line = sample.line, .level = static_cast<level>(sample.level)},
                    .logger = sample.logger,
                    .pattern = pattern.pattern,
                    .eol = pattern.eol,
                    .mdc = mdc,
                    .file = sample.file,
                    .function = sample.function};
  call.site.short_file_at = static_cast<std::uint16_t>(call.file.rfind('/') + 1);
  line_template prepared;
  prepared.prepare(call);
  std::string line(prepared.room() + prepared.message_count() * sample.message.size(), '\0');
  line_extra found{};
  prepared.put_any(line.data(), sample.nanoseconds, sample.message, found);
  return line.substr(0, found.line_size);
}

}  // namespace logchute::detail
