// Picks the matches out of a stream of all records, with the records around each, as `grep -C`
// does.
#pragma once

#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <string>

#include "collector/client/record_source.h"

namespace logchute {

struct context_options {
  // Which records count as the neighbours of a match.
  enum class scope : std::uint8_t { all, process, thread };

  std::uint64_t before = 0;
  std::uint64_t after = 0;
  scope within = scope::all;

  [[nodiscard]] bool wanted() const { return before != 0 || after != 0; }
};

// The caller must add() every record, in order. No record goes to the handler twice.
class context_window {
 public:
  static constexpr std::uint64_t most_memory = 64 * MiB;

  // What to do with a record.
  enum class mode : std::uint8_t {
    print,         // pass it on if it matches, or is near a match
    only_context,  // it is before the requested start, so use it only as context of a match
    printed,       // an earlier run has printed it if needed, so pass nothing on
  };

  // The handler must outlive the window.
  context_window(const context_options& options, const criteria& wanted, const record_handler& to)
      : options_(options), matching_(wanted), to_(to) {}

  void add(std::uint64_t queue_identity, const entry& each, mode how);
  // Call this when there is a gap between the last record added and the next.
  void skip();

  [[nodiscard]] std::uint64_t records_since_match() const { return records_since_match_; }

 private:
  using scope_id = std::pair<std::uint32_t, std::uint64_t>;  // a pid and a thread, or zeros

  struct held_record {
    std::uint64_t queue_identity;
    std::string bytes;
  };
  struct scope_state {
    scope_id id;
    std::deque<held_record> held;  // the last records that were not passed on
    std::uint64_t to_pass = 0;     // how many more records to pass on after the last match
    bool has_gap = true;           // a record before `held` was not passed on
  };

  scope_state& scope_of(const record& item);
  void start_group(scope_state& scope, mode how);
  void drop_oldest(scope_state& scope);
  void limit_memory();

  const context_options options_;
  const filter matching_;
  const record_handler& to_;

  std::list<scope_state> scopes_;  // the one with the newest record is last
  std::map<scope_id, std::list<scope_state>::iterator> by_id_;
  std::optional<scope_id> last_matched_;
  std::uint64_t memory_ = 0;
  std::uint64_t records_since_match_ = 0;
  bool limit_reported_ = false;
};

}  // namespace logchute
