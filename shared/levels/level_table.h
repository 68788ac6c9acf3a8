// The level overrides that `logchute level` has set, and which listeners have applied them. A
// listener is an application's logchute::level_listener. The overrides are stored in the queue's
// header, so they need no collector, and also reach applications that start later.
//
//   | generation | matched | answers | copy 0 | copy 1 |
//
// There are two copies of the overrides, and copy `generation % 2` is in force. The command fills
// the other copy, and then increments `generation`. So a command that dies changes nothing, and
// listeners never wait. A copy starts with a hash that is seeded by its generation, followed by:
//
//   version:8 | count:8 | count times ( until:64 | level:8 | size:8 | topic )
//
// A copy with a wrong hash, such as a new queue's zeros, holds no overrides.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "shared/queue/mapped_queue.h"
#include "shared/record/log_format.h"

namespace logchute {

struct level_override {
  // This uses the wall clock, because it is the only clock that all processes share.
  using time_point = std::chrono::sys_time<std::chrono::milliseconds>;
  static constexpr time_point never = time_point::max();
  static time_point now() {
    return std::chrono::floor<time_point::duration>(std::chrono::system_clock::now());
  }

  std::string topic;  // a glob that is matched against loggers' names
  level value = level::info;
  time_point until = never;

  bool operator==(const level_override&) const = default;
};

// The oldest override comes first. The last override that matches a logger decides its level.
using level_overrides = std::vector<level_override>;

void drop_expired(level_overrides& all, level_override::time_point now);

class level_table {
 public:
  static constexpr std::uint32_t slots = 1024;
  static constexpr std::size_t longest_topic = 255;

  explicit level_table(const mapped_queue& queue);

  struct contents {
    std::uint32_t generation = 0;
    level_overrides overrides;  // some may have expired
    bool too_new = false;       // a newer release wrote the table, so `overrides` is empty
  };
  [[nodiscard]] std::uint32_t generation() const;
  [[nodiscard]] contents read() const;

  // For the command ------------------------------------------------------------------------------

  // Returns the overrides that have not expired. Throws if a newer logchute release wrote the
  // table.
  [[nodiscard]] level_overrides in_force() const;
  // Lets `change` alter the overrides in force. Throws, and changes nothing, if the result does not
  // fit or if another process's edit has not finished by `deadline`.
  void edit(const std::function<void(level_overrides&)>& change,
            std::chrono::steady_clock::time_point deadline) const;

  struct tally {
    std::uint32_t listening = 0;
    std::uint32_t applied = 0;  // how many listeners have applied the current overrides
    bool matched = false;       // whether a listener has a logger that the newest override matches
  };
  [[nodiscard]] tally count() const;

  // For a listener -------------------------------------------------------------------------------

  // A listener's numbered place in the table, which answer() writes to. An application counts as
  // listening for as long as it holds a slot.
  struct slot {
    std::uint32_t number;
    platform::byte_lock lock;
  };
  [[nodiscard]] std::optional<slot> take_slot() const;
  // Tells the command that this listener has applied the generation `applied`, and whether the
  // newest override matched one of its loggers.
  void answer(const slot& from, std::uint32_t applied, bool matched) const;

 private:
  struct region;
  void publish(const level_overrides& all) const;

  const mapped_queue& queue_;
  region& shared_;
};

}  // namespace logchute
