// Hints, on standard error, for a query that finds less than its user probably expects. Before
// each hint, a small extra query checks that the hint is true.
#pragma once

#include <chrono>

#include "collector/client/record_source.h"

namespace logchute {

class tail_hints {
 public:
  tail_hints(const record_source& source, subscription asked)
      : source_(source), asked_(std::move(asked)) {}

  void count_printed(std::string_view plain_entries);
  // Call this now and then while following.
  void while_following();
  void at_end() const;
  // Call this if no record matched. Every explain_*() function returns true if it gave a hint.
  bool explain_silence() const;

 private:
  bool explain_topics() const;
  [[nodiscard]] bool explain_topic(const std::string& topic) const;

  const record_source& source_;
  subscription asked_;
  std::uint64_t printed_ = 0;
  std::chrono::steady_clock::duration pause_ = std::chrono::milliseconds(400);
  std::chrono::steady_clock::time_point next_look_ = std::chrono::steady_clock::now() + pause_;
};

// If no record has this key, prints a hint with the most similar keys.
bool explain_key(const record_source& source, const record_key& key);

// A source without a journal may lack records as old as `since_ns`. In that case, returns a note
// that says when its records start. Otherwise the result is empty.
std::string coverage_note(const record_source& source, std::int64_t since_ns);

}  // namespace logchute
