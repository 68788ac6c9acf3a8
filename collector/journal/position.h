// A place in a journal, which stays valid when the collector restarts.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "shared/record/record.h"

namespace logchute {

// A default-constructed position lies before the first record of any journal.
struct journal_position {
  std::uint64_t journal = 0;  // a random id, chosen anew when the folder has no segment file
  // Rises each time that a collector starts writing. A power cut can lose the newest records, and
  // their ordinals are then used again, but never in the same generation.
  std::uint64_t generation = 0;
  std::uint64_t ordinal = 0;  // how many records came before this position

  // Parses the result of text(), and nothing else.
  static std::optional<journal_position> parse(std::string_view text);
  [[nodiscard]] std::string text() const;

  // How many records lie between this position and a later one in the same journal.
  [[nodiscard]] std::uint64_t records_until(const journal_position& later) const {
    return later.ordinal - std::min(later.ordinal, ordinal);
  }
  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 in a generated comparison
  auto operator<=>(const journal_position&) const = default;
};

// How far an entry advances journal_position::ordinal: by 1, or for a loss notice by the number of
// lost records, so that the count survives even if the notice is lost.
inline std::uint64_t ordinals_of(const record& item) {
  return std::clamp<std::uint64_t>(item.lost, 1, UINT32_MAX);
}

}  // namespace logchute
