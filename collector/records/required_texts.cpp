#include "collector/records/required_texts.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <re2/filtered_re2.h>

#include <algorithm>
#include <numeric>

namespace logchute {
namespace {

using text_choice = required_texts::value_type;

// Past these limits, looking for the texts would cost more than it saves.
constexpr std::size_t most_lists = 3;
constexpr std::size_t most_in_list = 64;
constexpr std::size_t longest_required = 64;

bool is_not_ascii(char byte) { return (byte & 0x80) != 0; }

// RE2 also puts non-ASCII letters in lower case, which our searches do not. So only an ASCII part
// of a text from RE2 is sure to be found.
std::string longest_ascii_part(std::string_view text) {
  std::string_view longest;
  for (auto from = text.begin(); from != text.end();) {
    const auto to = std::find_if(from, text.end(), is_not_ascii);
    if (to - from > std::ssize(longest)) longest = {from, to};
    from = std::find_if_not(to, text.end(), is_not_ascii);
  }
  return std::string(longest);
}

std::size_t shortest_in(const text_choice& texts) {
  return std::ranges::min(texts, {}, &std::string::size).size();
}

// RE2 lists some texts, and says whether a match is possible if only certain ones are present.
required_texts ask_re2(const std::string& expression) {
  re2::FilteredRE2 analysis(1);
  int id = 0;
  if (analysis.Add(expression, RE2::Options(RE2::Quiet), &id) != RE2::NoError) return {};
  std::vector<std::string> texts;
  analysis.Compile(&texts);
  const auto may_match = [&](const std::vector<int>& present) {
    std::vector<int> expressions;
    analysis.AllPotentials(present, &expressions);
    return !expressions.empty();
  };

  std::vector<int> unused(texts.size());
  std::iota(unused.begin(), unused.end(), 0);
  for (std::string& each : texts) each = longest_ascii_part(each);
  std::ranges::stable_sort(unused, {}, [&](int each) { return texts[each].size(); });
  required_texts lists;
  for (std::vector<int> listed; lists.size() < most_lists && !may_match(listed);) {
    // Find a set of texts without which no match is possible. Every match has one of that set.
    std::vector<int> present = listed;
    text_choice required;
    for (const int each : std::exchange(unused, {})) {
      present.push_back(each);
      if (!may_match(present)) {
        unused.push_back(each);
        continue;
      }
      present.pop_back();
      listed.push_back(each);
      required.push_back(texts[each]);
    }
    if (required.empty()) break;
    lists.push_back(std::move(required));
  }
  return lists;
}

// When RE2 ignores case, "k" also matches the Kelvin sign, and "s" also matches the long s.
void add_rare_letters(text_choice& texts) {
  for (const auto& [letter, other] : {std::pair{'k', "\xe2\x84\xaa"}, {'s', "\xc5\xbf"}}) {
    const auto has_it = [&letter = letter](const std::string& each) {
      return each.find(letter) != each.npos;
    };
    if (std::ranges::any_of(texts, has_it)) texts.emplace_back(other);
  }
}

}  // namespace

required_texts required_texts_of(const std::string& expression) {
  const bool is_plain = expression.find_first_of("\\.+*?()[]{}^$") == std::string::npos;
  required_texts lists =
      is_plain ? required_texts{text_choice(absl::StrSplit(expression, '|'))} : ask_re2(expression);
  // A short text is worth looking for only if there is nothing better.
  std::erase_if(lists, [first = lists.data()](const text_choice& each) {
    return each.size() > most_in_list || shortest_in(each) < (&each == first ? 1U : 3U);
  });
  for (text_choice& texts : lists) {
    for (std::string& each : texts) each = absl::AsciiStrToLower(each.substr(0, longest_required));
    if (!is_plain) add_rare_letters(texts);
  }
  return lists;
}

}  // namespace logchute
