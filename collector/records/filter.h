// Selects records by logger, level, process, time, fields and text.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "collector/records/condition.h"
#include "collector/records/pattern.h"
#include "shared/record/record.h"

namespace logchute {

// Which records a file, a forwarder or a subscriber wants. A record must meet every condition. An
// empty list or pattern is no condition.
struct criteria {
  std::vector<std::string> topics;     // globs
  std::vector<std::string> excluded;   // globs
  std::vector<std::string> processes;  // globs of names, or process ids
  level least_level = level::trace;
  std::string pattern;
  std::optional<std::int64_t> since_ns;  // both ends are included
  std::optional<std::int64_t> until_ns;
  bool pattern_covers_fields = false;
  std::vector<std::string> conditions;  // each is "KEY OP VALUE"

  bool operator==(const criteria&) const = default;
};

class filter {
 public:
  static constexpr std::size_t most_terms = 64;
  static constexpr std::size_t most_bytes = 2 * KiB;

  // Throws logchute::error if the pattern or a condition is invalid, or a limit above is exceeded.
  explicit filter(criteria wanted);

  // A notice of lost records always passes.
  [[nodiscard]] bool admits(const record& item) const {
    return item.lost != 0 || (admits_source(item) && admits_content(item));
  }

  // The two halves of admits(), so that a caller can reuse one answer for many records.
  // admits_source() looks only at the logger, the level and the process.
  [[nodiscard]] bool admits_source(const record& item) const;
  [[nodiscard]] bool admits_content(const record& item) const {
    return admits_time(item.header.time_ns) &&
           std::ranges::all_of(conditions_,
                               [&](const condition& each) { return each.holds_for(item); }) &&
           (!pattern_ || pattern_->found_in_record(item));
  }
  [[nodiscard]] bool admits_time(std::int64_t time_ns) const {
    return time_ns >= since_ns() && time_ns <= until_ns();
  }
  [[nodiscard]] std::int64_t since_ns() const { return wanted_.since_ns.value_or(INT64_MIN); }
  [[nodiscard]] std::int64_t until_ns() const { return wanted_.until_ns.value_or(INT64_MAX); }
  [[nodiscard]] level least_level() const { return wanted_.least_level; }
  // Whether the filter must look inside each record, at a cost that depends on the user's request.
  [[nodiscard]] bool searches() const { return pattern_ || !conditions_.empty(); }
  [[nodiscard]] const pattern* search() const { return pattern_ ? &*pattern_ : nullptr; }
  [[nodiscard]] const std::vector<condition>& conditions() const { return conditions_; }
  [[nodiscard]] bool has_literal_prefix() const {
    return pattern_ && !pattern_->literal_prefix().empty();
  }

  [[nodiscard]] bool admits_every_source() const;

 private:
  criteria wanted_;
  std::vector<std::uint32_t> pids_;
  std::vector<condition> conditions_;
  std::optional<pattern> pattern_;
};

}  // namespace logchute
