#include "collector/journal/word_splitter.h"

#include <array>

namespace logchute {
namespace {

// Long texts, such as stack traces and documents, compress better whole.
constexpr std::size_t longest_to_split = 2 * KiB;
constexpr std::size_t most_words = 64;
constexpr std::size_t hex_digits_in_number = 16;

// The kinds of character, as bits, so that one number says what a word contains.
constexpr std::uint8_t is_digit = 1, is_lower_hex = 2, is_upper_hex = 4, is_other_letter = 8;
constexpr auto character_kinds = [] {
  std::array<std::uint8_t, 256> kinds{};
  for (std::size_t i = 0; i < 26; ++i) {
    kinds['a' + i] = i < 6 ? is_lower_hex : is_other_letter;
    kinds['A' + i] = i < 6 ? is_upper_hex : is_other_letter;
    if (i < 10) kinds['0' + i] = is_digit;
  }
  return kinds;
}();

unsigned character_kind(char c) { return character_kinds[static_cast<unsigned char>(c)]; }

// The first digit, or `end`. It looks at 8 bytes at a time.
const char* find_digit(const char* at, const char* end) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  for (; end - at >= 8; at += 8) {
    const std::uint64_t values = load<std::uint64_t>(at) ^ '0' * ones;
    const std::uint64_t digits = ~(((values & 0x7f * ones) + 0x76 * ones) | values) & 0x80 * ones;
    if (digits != 0) return at + std::countr_zero(digits) / 8;
  }
  while (at != end && character_kind(*at) != is_digit) ++at;
  return at;
}

// The word that has its first digit at `digit`, within [from, end).
std::string_view word_around(const char* digit, const char* from, const char* end) {
  const char* after_digits = digit + 1;
  while (after_digits != end && character_kind(*after_digits) == is_digit) ++after_digits;
  unsigned others = 0;
  const char* start = digit;
  while (start != from && character_kind(start[-1]) != 0) others |= character_kind(*--start);
  const char* stop = after_digits;
  while (stop != end && character_kind(*stop) != 0) others |= character_kind(*stop++);
  // In "12ms" or "user7", only the digits are the word. The letters stay in the fixed text.
  const bool has_label = (others & is_other_letter) != 0 && (others & is_digit) == 0 &&
                         (start == digit || stop == after_digits);
  return has_label ? std::string_view(digit, after_digits) : std::string_view(start, stop);
}

}  // namespace

bool word_splitter::split(std::string_view text) {
  if (text.size() > longest_to_split) return false;
  words_.clear();
  pattern_.clear();
  char* to = pattern_.room(text.size());
  const char* from = text.data();
  const char* const end = from + text.size();
  for (const char* digit = nullptr; (digit = find_digit(from, end)) != end;) {
    std::string_view word = word_around(digit, from, end);
    to = put(to, {from, word.data()});
    from = word.data() + word.size();
    if (word.size() == 2 * hex_digits_in_number) {  // as in a trace id, which is two numbers
      words_.push_back(take_bytes(word, hex_digits_in_number));
      *to++ = word_mark;
    }
    words_.push_back(word);
    *to++ = word_mark;
  }
  pattern_.end_at(put(to, {from, end}));
  return !words_.empty() && words_.size() <= most_words;
}

number_style parse_words(std::span<const std::string_view> words, number_list& numbers) {
  unsigned kinds = 0;
  std::size_t shortest = SIZE_MAX;
  std::size_t longest = 0;
  std::size_t longest_padded = 0;
  numbers.resize(words.size());
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::uint64_t value = 0;
    for (const char c : words[i]) {
      kinds |= character_kind(c);
      value = 10 * value + (c & 15U);
    }
    numbers[i] = value;
    shortest = std::min(shortest, words[i].size());
    longest = std::max(longest, words[i].size());
    longest_padded = std::max(longest_padded, words[i][0] == '0' ? words[i].size() : 0);
  }
  if (longest_padded > shortest) return {};
  if (kinds == is_digit) {
    return {longest < number_style::most_digits ? number_style::decimal : number_style::none,
            longest_padded};
  }
  kinds &= ~is_digit;
  if ((kinds != is_lower_hex && kinds != is_upper_hex) || longest > hex_digits_in_number) return {};
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::uint64_t value = 0;
    for (const char c : words[i]) value = 16 * value + (c & 15U) + (c > '9' ? 9 : 0);
    numbers[i] = value;
  }
  return {kinds == is_lower_hex ? number_style::lower_hex : number_style::upper_hex,
          longest_padded};
}

}  // namespace logchute
