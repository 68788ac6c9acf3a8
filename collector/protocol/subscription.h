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

// The parameters that choose records. Every path that reads records takes them.
constexpr std::array<std::string_view, 9> filter_parameters{
    "topic", "exclude", "process", "level", "grep", "where", "fields", "since", "until"};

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

  // How many matching records to send from history.
  [[nodiscard]] std::uint64_t replay_count() const {
    if (!after.empty()) return all;
    return last.value_or(wanted.since_ns ? all : 10);
  }

  // Throws logchute::error, also if a parameter that has one value is repeated.
  static subscription from_query(const http::pairs& query);
  // Applies one parameter. Throws logchute::error.
  void set(const std::string& key, const std::string& value);
  [[nodiscard]] http::pairs to_query() const;
};

}  // namespace logchute
