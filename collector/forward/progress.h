// How far a forwarder has got in the journal (the records on disk), and the file that stores this.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "collector/journal/position.h"

namespace logchute {

// Every record before `next` has been sent, or set aside in a file because the backend refused it.
// The exceptions are the large records listed in `large`, which are sent separately.
struct progress {
  journal_position next;
  std::deque<journal_position> large;  // in the journal's order

  std::uint64_t sent = 0;
  std::uint64_t set_aside = 0;
  std::uint64_t lost = 0;

  // Whether `place` is before `next`. A record in `large` that is not before `next` need not be
  // saved, since the forwarder will find it again as it reads on.
  [[nodiscard]] bool has_passed(const journal_position& place) const {
    return place.journal != next.journal || place < next;
  }
  bool operator==(const progress&) const = default;
};

// The progress file has a line for each save, and the last complete line is the one that counts. So
// a save needs no sync, and a power cut loses only the latest saves. On a full disk, the line
// overwrites the end of the file. Loading and saving throw logchute::error if they fail.

// Returns nothing if there is no such file, or no whole line in it.
std::optional<progress> load_progress(const std::string& path);
void save_progress(const std::string& path, const progress& reached);

}  // namespace logchute
