// Searches text for a subscriber's regular expression, in linear time and bounded memory.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "collector/records/prefilter.h"
#include "collector/records/search_scope.h"
#include "shared/record/record.h"

namespace re2 {
class RE2;
}

namespace logchute {

class pattern {
 public:
  // With `covers_fields`, it also searches the text that `tail --fields` prints after a message.
  // Throws logchute::error.
  explicit pattern(const std::string& expression, bool covers_fields = false);

  // Joins two expressions with "or". Throws logchute::error if either is invalid.
  static std::string either(const std::string& first, const std::string& second);

  // If the thread has a search_scope, these two may throw search_abandoned or search_too_costly.
  [[nodiscard]] bool found_in(std::string_view text) const;
  [[nodiscard]] bool found_in_record(const record& item) const {
    return found_in(item.message) || (covers_fields_ && found_with_fields(item));
  }
  [[nodiscard]] bool covers_fields() const { return covers_fields_; }
  // Returns false only if no part of `bytes` can match, so that one search can rule out a whole
  // record batch. Within a search_scope, this may throw search_abandoned.
  [[nodiscard]] bool may_be_within(std::string_view bytes) const;
  // The text that every match starts with, or "" if it is too short for a prefilter. If the search
  // covers fields, this is a part of that text which must be in the message, a name or a value.
  [[nodiscard]] const std::string& literal_prefix() const { return literal_prefix_; }
  // An offset inside the first occurrence of literal_prefix(), or npos. The prefix must not be
  // empty.
  [[nodiscard]] std::size_t find_literal_prefix(std::string_view bytes) const {
    return prefilter_->find(bytes);
  }
  // True only if every text that contains `part` matches. It may be false even then.
  [[nodiscard]] bool found_in_any_with(std::string_view part) const {
    return !looks_around_ && found_in(part);
  }
  [[nodiscard]] const std::string& expression() const;
  // The first match that starts at `from` or later, or a view with no data().
  [[nodiscard]] std::string_view find(std::string_view text, std::size_t from) const;

 private:
  using duration = std::chrono::steady_clock::duration;

  bool step(std::string_view text, std::size_t from, std::size_t to,
            duration* spent = nullptr) const;
  [[nodiscard]] bool found_with_fields(const record& item) const;
  bool found_in_windows(std::string_view text, duration& spent) const;
  [[nodiscard]] bool found_in_prefixes(std::string_view text, duration for_windows) const;

  std::shared_ptr<const re2::RE2> compiled_;
  // Null, or a cheaper expression that matches wherever compiled_ does.
  std::shared_ptr<const re2::RE2> coarse_pattern_;
  std::size_t program_size_;
  std::size_t window_;   // the most bytes that one call of RE2 is sure to search quickly
  std::size_t overlap_;  // bytes shared by adjacent windows; a longer match needs *, + or {n,}
  bool covers_fields_;
  bool has_loop_;
  bool looks_around_;  // the expression has an anchor, so bytes around a message affect a match
  std::string literal_prefix_;
  std::shared_ptr<const prefilter> prefilter_;
};

}  // namespace logchute
