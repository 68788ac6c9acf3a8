// Sends a batch, and retries or splits it until the backend has accepted or permanently refused
// each record.
#pragma once

#include <functional>
#include <optional>

#include "collector/forward/backend.h"

namespace logchute {

struct refusal {
  outgoing first;
  std::string reason;
  // A backend may say only how many records it has refused, not which. Then `count` records were
  // refused somewhere in the range from `first` to the record whose id is `last_id`.
  std::uint64_t count = 1;
  std::string last_id;
};

struct receipt {
  std::uint64_t sent = 0;
  std::uint64_t sent_without_fields = 0;  // these are counted in `sent` too
  std::vector<refusal> refusals;
  std::string warning;
  bool should_back_off = false;  // copied from the backend's last answer
};

// Why the next attempt must wait.
struct retry_cause {
  std::string reason;
  std::chrono::nanoseconds retry_after{};
  bool some_were_taken = false;
};

// Returns nothing if wait() returns false while some records are still unsent. The refusals point
// into the same bytes as `records`.
std::optional<receipt> deliver(std::vector<outgoing> records,
                               const std::function<answer(std::span<const outgoing>)>& send,
                               const std::function<bool(const retry_cause&)>& wait);

}  // namespace logchute
