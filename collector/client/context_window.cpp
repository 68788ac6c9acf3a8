#include "collector/client/context_window.h"

#include <fmt/format.h>

namespace logchute {
namespace {

// The memory of the containers, beyond the bytes of the records.
constexpr std::uint64_t scope_overhead = 1 * KiB;
constexpr std::uint64_t held_overhead = 64;

}  // namespace

void context_window::add(std::uint64_t queue_identity, const entry& each, mode how) {
  const record item = decode(each);
  const auto pass_on = [&] {
    if (how == mode::print) to_.on_records(queue_identity, each.bytes());
  };
  if (item.lost != 0) {
    // Drop the records that are held as possible context. Otherwise they could be printed after
    // this loss notice, which is the wrong order.
    if (options_.within == context_options::scope::all) {
      for (scope_state& scope = scope_of(item); !scope.held.empty();) drop_oldest(scope);
    }
    return pass_on();
  }

  scope_state& scope = scope_of(item);
  ++records_since_match_;
  if (how != mode::only_context && matching_.admits(item)) {
    start_group(scope, how);
    pass_on();
  } else if (scope.to_pass != 0) {
    --scope.to_pass;
    pass_on();
  } else {
    scope.held.push_back({queue_identity, std::string(each.bytes())});
    memory_ += each.bytes().size() + held_overhead;
    if (scope.held.size() > options_.before) drop_oldest(scope);
  }
  limit_memory();
}

void context_window::skip() {
  scopes_.clear();
  by_id_.clear();
  memory_ = 0;
}

context_window::scope_state& context_window::scope_of(const record& item) {
  using scope = context_options::scope;
  const scope_id id{options_.within == scope::all ? 0 : item.header.pid,
                    options_.within == scope::thread ? item.header.thread : 0};
  const auto [found, is_new] = by_id_.try_emplace(id);
  if (is_new) {
    found->second = scopes_.insert(scopes_.end(), scope_state{id});
    memory_ += scope_overhead;
  } else {
    scopes_.splice(scopes_.end(), scopes_, found->second);
  }
  return scopes_.back();
}

// Passes on what is printed before a match: a separator if needed, and the held context records.
void context_window::start_group(scope_state& scope, mode how) {
  if (how == mode::print) {
    if (last_matched_ && (scope.has_gap || *last_matched_ != scope.id)) to_.on_separator();
    last_matched_ = scope.id;
    for (const held_record& each : scope.held) to_.on_records(each.queue_identity, each.bytes);
  }
  while (!scope.held.empty()) drop_oldest(scope);
  scope.has_gap = false;
  scope.to_pass = options_.after;
  records_since_match_ = 0;
}

void context_window::drop_oldest(scope_state& scope) {
  memory_ -= scope.held.front().bytes.size() + held_overhead;
  scope.held.pop_front();
  scope.has_gap = true;
}

// Frees the records of the threads or processes that have been silent for longest.
void context_window::limit_memory() {
  while (memory_ > most_memory) {
    if (!std::exchange(limit_reported_, true)) {
      to_.on_note(fmt::format("the context is limited to {}, so a match may get fewer records",
                              format_size(most_memory)));
    }
    if (scope_state& oldest = scopes_.front(); !oldest.held.empty()) {
      drop_oldest(oldest);
    } else {
      by_id_.erase(oldest.id);
      scopes_.pop_front();
      memory_ -= scope_overhead;
    }
  }
}

}  // namespace logchute
