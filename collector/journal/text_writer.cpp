#include "collector/journal/text_writer.h"

#include <absl/container/flat_hash_map.h>

#include "collector/journal/shared_writer.h"
#include "collector/journal/word_splitter.h"

namespace logchute {
namespace {

// A pattern (see text_writer.h) with fewer strings than this takes more space than it saves.
constexpr std::size_t least_for_pattern = 4;

using text_span = std::span<const std::string_view>;

// Whole strings ----------------------------------------------------------------------------------

// Each string ends in a zero byte. If a string contains a zero, all sizes are stored instead.
void write_whole(text_span values, column_writer& out) {
  if (values.empty()) return;
  const bool has_zero = std::ranges::any_of(
      values, [](std::string_view each) { return each.find('\0') != each.npos; });
  byte_buffer joined;
  number_list sizes;
  for (const std::string_view each : values) {
    joined.append(each);
    has_zero ? sizes.push_back(each.size()) : joined.append(bytes_of('\0'));
  }
  out.number(has_zero ? 1 : 0);
  write_numbers(sizes, out);
  out.text(joined.view());
}

// Dictionaries -----------------------------------------------------------------------------------

template <class WriteStrings>
void write_dictionary(const text_column& column, WriteStrings write_strings, column_writer& out) {
  const text_list dictionary = column.dictionary();
  out.number(dictionary.size());
  write_strings(dictionary);
  if (dictionary.size() != column.codes().size() && dictionary.size() != 1) {
    write_numbers(column.codes(), out);
  }
}

// Words ------------------------------------------------------------------------------------------

void write_words(text_span words, column_writer& out, dictionary_hints& hints) {
  number_list numbers;
  const number_style style = parse_words(words, numbers);
  out.number(static_cast<std::uint64_t>(style.digits));
  if (style.digits != number_style::none) {
    out.number(style.width);
    return write_shared_numbers(numbers, out);
  }
  write_shared(words, out, [&](text_span rest) {
    text_column column;
    for (const std::string_view each : rest) column.add(each, hints);
    write_dictionary(
        column, [&](text_span distinct) { write_whole(distinct, out); }, out);
  });
}

// Patterns ---------------------------------------------------------------------------------------

// Groups strings by pattern. "took 12 ms" has the pattern "took 0 ms" and the one word "12".
struct grouped_strings {
  struct group {
    std::string pattern;
    std::size_t width = 0;  // the words in each string
    std::size_t count = 0;
    text_list words;         // of the first string, then of the second, and so on
    std::size_t number = 0;  // the pattern's number, from 1; 0 if the strings are stored whole
  };

  explicit grouped_strings(text_span values) {
    absl::flat_hash_map<std::string, std::size_t> indexes;
    word_splitter splitter;
    group_of.reserve(values.size());
    for (const std::string_view value : values) {
      std::size_t index = 0;
      if (values.size() >= least_for_pattern && splitter.split(value)) {
        const std::string_view pattern = splitter.pattern();
        index =
            indexes.try_emplace(absl::string_view(pattern.data(), pattern.size()), groups.size())
                .first->second;
        if (index == groups.size())
          groups.push_back({std::string(pattern), splitter.words().size()});
        group& found = groups[index];
        found.words.insert(found.words.end(), splitter.words().begin(), splitter.words().end());
        ++found.count;
      }
      group_of.push_back(index);
    }
  }

  std::vector<group> groups{1};  // the first is for strings that have no pattern
  number_list group_of;
};

void write_with_patterns(text_span values, column_writer& out, dictionary_hints& hints) {
  grouped_strings sorted(values);
  text_list patterns;
  for (grouped_strings::group& each : sorted.groups) {
    if (each.count < least_for_pattern) continue;
    patterns.push_back(each.pattern);
    each.number = patterns.size();
  }
  out.number(patterns.size());
  if (patterns.empty()) return write_whole(values, out);

  write_whole(patterns, out);
  text_list column;
  for (const grouped_strings::group& each : sorted.groups) {
    if (each.number == 0) continue;
    out.number(each.count);
    column.resize(each.count);
    for (std::size_t word = 0; word < each.width; ++word) {
      for (std::size_t i = 0; i < each.count; ++i) column[i] = each.words[i * each.width + word];
      write_words(column, out, hints);
    }
  }
  column.clear();
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::uint64_t& number = sorted.group_of[i];
    number = sorted.groups[static_cast<std::size_t>(number)].number;
    if (number == 0) column.push_back(values[i]);
  }
  write_whole(column, out);
  write_numbers(sorted.group_of, out);
}

}  // namespace

void text_column::add_distinct(std::string_view value) {
  distinct_.push_back(
      {static_cast<std::uint32_t>(bytes_.size()), static_cast<std::uint32_t>(value.size())});
  bytes_.end_at(put(bytes_.room(value.size() + 1), value));
}

text_list text_column::dictionary() const {
  text_list values(distinct_.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = at(i);
  return values;
}

void text_column::write(column_writer& out, dictionary_hints& hints) const {
  const auto write_distinct = [&](text_span distinct) {
    write_shared(distinct, out, [&](text_span rest) { write_with_patterns(rest, out, hints); });
  };
  write_dictionary(*this, write_distinct, out);
}

}  // namespace logchute
