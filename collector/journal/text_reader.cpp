#include "collector/journal/text_reader.h"

#include "collector/deferred/fixed_point.h"
#include "collector/journal/shared_reader.h"

namespace logchute {
namespace {

text_list read_whole(std::size_t count, column_reader& in) {
  if (count == 0) return {};
  const number_list sizes = read_numbers(in.count(1) * count, in);
  std::string_view joined = in.text();
  in.spend(count * std::uint64_t{sizeof(std::string_view)});
  text_list values(count);
  for (std::size_t i = 0; i < count; ++i) {
    values[i] = take_bytes(joined, sizes.empty() ? joined.find('\0') : sizes[i]);
    if (sizes.empty()) joined.remove_prefix(1);
  }
  return values;
}

template <class ReadStrings>
text_list read_dictionary(std::size_t count, ReadStrings read_strings, column_reader& in) {
  text_list dictionary = read_strings(in.count(count), in);
  if (dictionary.size() == count) return dictionary;
  in.spend(count * std::uint64_t{sizeof(std::string_view)});
  text_list values(count, dictionary.empty() ? "" : dictionary[0]);
  if (dictionary.size() == 1) return values;
  number_list indexes = read_numbers(count, in);
  resolve_codes(indexes, dictionary.size());
  for (std::size_t i = 0; i < count; ++i) {
    values[i] = dictionary[static_cast<std::size_t>(indexes[i])];
  }
  return values;
}

// Writes at most number_style::most_digits bytes, and returns their end.
char* put_word(char* to, std::uint64_t number, const number_style& style) {
  if (style.digits == number_style::decimal) {
    if (style.width <= 1) return put_decimal(to, number);
    const fmt::format_int digits(number);
    to = std::fill_n(to, style.width - std::min(style.width, digits.size()), '0');
    return put(to, {digits.data(), digits.size()});
  }
  const char* const digits =
      style.digits == number_style::lower_hex ? "0123456789abcdef" : "0123456789ABCDEF";
  const std::size_t size =
      std::max(style.width, static_cast<std::size_t>(std::bit_width(number | 1) + 3) / 4);
  for (std::size_t i = size; i-- > 0; number >>= 4) to[i] = digits[number & 15];
  return to + size;
}

text_list read_other_words(std::size_t count, column_reader& in) {
  return read_dictionary(count, read_whole, in);
}

// One column of words, as it is read.
class stored_words {
 public:
  stored_words(std::size_t count, column_reader& in) {
    in.spend(sizeof *this);
    style_.digits = static_cast<number_style::digit_set>(in.count(number_style::upper_hex));
    if (style_.digits == number_style::none) {
      texts_ = read_shared<std::string_view>(count, in, read_other_words);
    } else {
      style_.width = in.count(number_style::most_digits);
      numbers_ = read_shared_numbers(count, in);
    }
  }

  [[nodiscard]] std::size_t most_size(std::size_t row) const {
    return texts_.empty() ? number_style::most_digits : texts_[row].size();
  }
  char* put_at(char* to, std::size_t row) const {
    return texts_.empty() ? put_word(to, numbers_[row], style_) : put(to, texts_[row]);
  }

 private:
  number_style style_;
  number_list numbers_;
  text_list texts_;
};

// Reads the words of `count` strings, and puts them into their pattern.
text_list fill_pattern(std::string_view pattern, std::size_t count, column_reader& in) {
  std::uint64_t most_size = std::uint64_t{count} * pattern.size();
  text_list before_words;
  std::vector<stored_words> columns;
  for (std::size_t at = 0; (at = pattern.find(word_mark)) != pattern.npos;) {
    before_words.push_back(pattern.substr(0, at));
    pattern.remove_prefix(at + 1);
    const stored_words& words = columns.emplace_back(count, in);
    for (std::size_t i = 0; i < count; ++i) most_size += words.most_size(i);
  }
  in.spend(count * std::uint64_t{sizeof(std::string_view)});
  text_list values(count);
  char* to = in.allocate(most_size);
  for (std::size_t i = 0; i < count; ++i) {
    char* const start = to;
    for (std::size_t word = 0; word < columns.size(); ++word) {
      to = columns[word].put_at(put(to, before_words[word]), i);
    }
    to = put(to, pattern);
    values[i] = {start, to};
  }
  return values;
}

text_list read_with_patterns(std::size_t count, column_reader& in) {
  const text_list patterns = read_whole(in.count(count), in);
  if (patterns.empty()) return read_whole(count, in);

  std::vector<text_list> groups(1);
  std::size_t whole = count;
  for (const std::string_view pattern : patterns) {
    whole -= groups.emplace_back(fill_pattern(pattern, in.count(whole), in)).size();
  }
  groups[0] = read_whole(whole, in);

  std::vector<std::size_t> used(groups.size());
  text_list values;
  values.reserve(count);
  for (const std::uint64_t number : read_numbers(count, in)) {
    const auto group = static_cast<std::size_t>(number);
    require_sound(number < groups.size() && used[group] < groups[group].size());
    values.push_back(groups[group][used[group]++]);
  }
  return values;
}

}  // namespace

text_list read_texts(std::size_t count, column_reader& in) {
  const auto read_distinct = [](std::size_t distinct, column_reader& from) {
    return read_shared<std::string_view>(distinct, from, read_with_patterns);
  };
  return read_dictionary(count, read_distinct, in);
}

}  // namespace logchute
