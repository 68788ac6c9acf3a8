// Small helpers for UTF-8 text.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace logchute {

constexpr bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

// The number of characters in the text.
constexpr std::size_t characters_in(std::string_view text) {
  return text.size() -
         static_cast<std::size_t>(std::count_if(text.begin(), text.end(), continues_character));
}

// Returns the last offset up to `at` where a cut splits no UTF-8 character. Invalid text is safe.
constexpr std::size_t cut_near(std::string_view text, std::size_t at) {
  if (at >= text.size()) return text.size();
  for (int back = 0; back < 3 && at != 0 && continues_character(text[at]); ++back) --at;
  return at;
}

// Removes the byte-order mark with which Windows' editors and shells start a file.
constexpr std::string_view without_bom(std::string_view text) {
  constexpr std::string_view mark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

}  // namespace logchute
