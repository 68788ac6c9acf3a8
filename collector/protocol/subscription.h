// What a subscriber asks for, and how that is written in a URL.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "collector/net/http.h"
#include "collector/protocol/byte_range.h"
#include "collector/records/cursor.h"
#include "collector/records/filter.h"

namespace logchute {

// One parameter that the query of a URL may have.
struct url_parameter {
  std::string_view name;
  std::function<void(const std::string&)> set;  // throws logchute::error
  bool repeats = false;

  // Makes a parameter that sets `target` to what parse(value) returns.
  static url_parameter of(std::string_view name, auto& target, auto parse) {
    return {name, [&target, parse](const std::string& value) { target = parse(value); }};
  }
};

// Applies the parameters listed in `own`, and builds a filter from all the others. Throws
// logchute::error if a parameter is unknown, has a wrong value, or is repeated when it may not be.
criteria parse_parameters(const http::pairs& query, const std::vector<url_parameter>& own);

struct subscription {
  static constexpr std::uint64_t all = std::numeric_limits<std::uint64_t>::max();

  criteria wanted;
  std::optional<std::uint64_t> last;  // see replay_count()
  cursor after;
  std::optional<byte_range> part;  // the bytes to send of each large record's message
  bool follow = true;
  bool ordered = false;
  bool frames = false;   // binary frames; otherwise JSON lines
  bool cursors = false;  // send lines with cursors among the JSON lines
  bool details = false;  // each JSON line also has the record's queue and its text

  // How many earlier matching records to send before the new ones.
  [[nodiscard]] std::uint64_t replay_count() const {
    if (!after.empty()) return all;
    return last.value_or(wanted.since_ns ? all : 10);
  }

  // Throws as parse_parameters() does.
  static subscription from_query(const http::pairs& query);
  [[nodiscard]] http::pairs to_query() const;
};

}  // namespace logchute
