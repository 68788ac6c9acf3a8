// Matches names against shell patterns (globs).
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

namespace logchute {
namespace glob_detail {

inline bool in_set(std::string_view set, char letter) {
  while (!set.empty()) {
    const bool span = set.size() >= 3 && set[1] == '-';
    if (set[0] <= letter && letter <= set[span ? 2 : 0]) return true;
    set.remove_prefix(span ? 3 : 1);
  }
  return false;
}

// The length of the pattern's first element if that matches `letter`, and otherwise 0.
inline std::size_t match_one(std::string_view pattern, char letter) {
  if (pattern.empty()) return 0;
  if (pattern[0] == '[') {
    const bool negated = pattern.starts_with("[!") || pattern.starts_with("[^");
    const std::size_t first = negated ? 2 : 1;
    if (const std::size_t close = pattern.find(']', first + 1); close != std::string_view::npos) {
      return in_set(pattern.substr(first, close - first), letter) != negated ? close + 1 : 0;
    }
  }
  return pattern[0] == '?' || pattern[0] == letter ? 1 : 0;
}

}  // namespace glob_detail

// Matches a shell's pattern, with *, ?, [a-z] and [!a-z]. A pattern also matches its own text.
inline bool matches_glob(std::string_view pattern, std::string_view name) {
  if (pattern == name) return true;
  // After a mismatch, only the most recent `*` is retried, with one more character. Earlier stars
  // are never retried, so no pattern takes exponential time.
  bool starred = false;
  std::string_view after_star;
  std::string_view not_taken;
  while (!name.empty()) {
    if (pattern.starts_with('*')) {
      starred = true;
      after_star = pattern = pattern.substr(1);
      not_taken = name;
    } else if (const std::size_t length = glob_detail::match_one(pattern, name[0])) {
      pattern.remove_prefix(length);
      name.remove_prefix(1);
    } else if (starred) {
      pattern = after_star;
      name = not_taken = not_taken.substr(1);
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

inline bool matches_any(std::span<const std::string> patterns, std::string_view name) {
  return std::ranges::any_of(patterns,
                             [&](const std::string& each) { return matches_glob(each, name); });
}

}  // namespace logchute
