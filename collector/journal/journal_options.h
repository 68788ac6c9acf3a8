// The journal's options: its folder and its size limit.
#pragma once

#include <cstdint>
#include <string>

#include "shared/util/bytes.h"

namespace logchute {

class option_set;

struct journal_options {
  std::string path;  // the journal's folder; empty for no journal
  std::uint64_t limit = GiB;

  bool operator==(const journal_options&) const = default;
};

void add_journal_options(option_set& target, journal_options& options);

}  // namespace logchute
