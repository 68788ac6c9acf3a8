#include "collector/forward/progress_tracker.h"

#include <absl/time/clock.h>
#include <fmt/format.h>

#include "collector/forward/set_aside.h"
#include "collector/platform/files.h"
#include "collector/platform/output_file.h"
#include "shared/util/paths.h"
#include "shared/util/units.h"

namespace logchute {
namespace {

constexpr std::size_t large_at_a_time = 1024;

// If `from` is in an earlier journal than `to`, counts from the start of the journal of `to`.
std::uint64_t records_between(const journal_position& from, const journal_position& to) {
  return from.journal == to.journal ? from.records_until(to) : to.ordinal;
}

void make_folder_for(const std::string& path) {
  platform::make_private_folder(to_utf8(to_path(path).parent_path()));
}

}  // namespace

progress_tracker::progress_tracker(std::string name, std::string files,
                                   std::vector<std::string> dropped_fields)
    : name_(std::move(name)),
      files_(std::move(files)),
      dropped_fields_(std::move(dropped_fields)),
      stored_(load_progress(progress_path(files_))) {}

std::string progress_tracker::files_of(const std::string& journal, const std::string& name) {
  return to_utf8(to_path(journal) / "forward" / to_path(name));
}

journal_position progress_tracker::begin(const journal_position& oldest) {
  const std::string path = progress_path(files_);
  try {
    stored_ = load_progress(path);  // a forwarder that this one replaces may have saved again
  } catch (const error& failure) {
    note_error(failure.what());
  }
  if (!stored_ && platform::inspect(path)) {
    report(path + " is damaged, so all that the journal holds will be sent again");
  }
  const progress start = stored_.value_or(progress{oldest});
  {
    const platform::mutex_lock lock(mutex_);
    reached_ = start;
    usual_.held.end = start.next;
  }
  // Save the starting position now. If the journal later deletes records before they are sent, they
  // can then be counted as lost, even after a restart.
  if (!stored_) save();
  return start.next;
}

bool progress_tracker::add_large(const std::vector<journal_position>& places) {
  const platform::mutex_lock lock(mutex_);
  reached_.large.insert(reached_.large.end(), places.begin(), places.end());
  if (!places.empty()) changed_.notify_all();
  return reached_.large.size() < most_waiting;
}

void progress_tracker::wait_for_room() {
  platform::mutex_lock lock(mutex_);
  changed_.wait(lock, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return stopped_ || reached_.large.size() < most_waiting;
  });
}

std::vector<journal_position> progress_tracker::waiting_large() {
  platform::mutex_lock lock(mutex_);
  const auto& waiting = reached_.large;
  changed_.wait(
      lock, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return stopped_ || !waiting.empty(); });
  return {waiting.begin(), waiting.begin() + std::min(waiting.size(), large_at_a_time)};
}

void progress_tracker::hold(record_size who, const unsettled& held) {
  const platform::mutex_lock lock(mutex_);
  side_of(who).held = held;
  side_of(who).reading = true;
}

void progress_tracker::settle(record_size who, const receipt& result) {
  const platform::mutex_lock files_lock(files_mutex_);
  if (!result.refusals.empty()) {
    const std::string path = refused_path(files_);
    make_folder_for(path);
    set_aside(path, result.refusals, dropped_fields_);
    if (!std::exchange(refusals_reported_, true)) {
      report(
          fmt::format("{} has refused a record: {}; all that it refuses is set aside in {}, and "
                      "`logchute resend` sends that again",
                      name_, result.refusals.front().reason, path));
    }
  }
  if (result.sent_without_fields != 0 && !std::exchange(lost_fields_reported_, true)) {
    report(fmt::format("{}: {}; `logchute stat` counts such records", name_, result.warning));
  }
  {
    const platform::mutex_lock lock(mutex_);
    side& own = side_of(who);
    if (who == record_size::usual) reached_.next = own.held.end;
    reached_.large.erase(reached_.large.begin(), reached_.large.begin() + own.held.large_count);
    reached_.sent += result.sent;
    sent_without_fields_ += result.sent_without_fields;
    reached_.lost += own.held.lost;
    for (const refusal& each : result.refusals) reached_.set_aside += each.count;
    own.held = {own.held.end};

    if (!result.warning.empty()) last_error_ = result.warning;
    if (!result.refusals.empty()) last_error_ = result.refusals.back().reason;
    if (!result.should_back_off) set_problem(own.problem, "");
    changed_.notify_all();
  }
  save();
}

// A failed save only means that records are sent twice after a restart, so sending continues.
void progress_tracker::save() {
  platform::mutex_lock lock(mutex_);
  const progress copy = reached_;
  lock.unlock();
  std::string disk_error;
  try {
    if (!platform::inspect(progress_path(files_))) make_folder_for(files_);
    save_progress(progress_path(files_), copy);
  } catch (const error& failure) {
    disk_error = failure.what();
  }
  lock.lock();
  if (!disk_error.empty()) last_error_ = disk_error;
  set_problem(disk_problem_, disk_error);
}

void progress_tracker::note(record_size who, const retry_cause& cause) {
  const platform::mutex_lock lock(mutex_);
  if (stopped_) return;  // the failure was caused by our own interruption
  side_of(who).reading = false;
  last_error_ = cause.reason;
  if (!cause.some_were_taken) set_problem(side_of(who).problem, cause.reason);
}

void progress_tracker::note_error(const std::string& text) {
  const platform::mutex_lock lock(mutex_);
  last_error_ = text;
}

// Only the start and the end of an outage are reported, since its cause may differ at each retry.
void progress_tracker::set_problem(std::string& which, const std::string& text) {
  which = text.empty() ? text : fmt::format("forwarding to {}: {}", name_, text);
  const std::string& of_senders = usual_.problem.empty() ? large_.problem : usual_.problem;
  const std::string& shown = of_senders.empty() ? disk_problem_ : of_senders;
  if (shown.empty() == problem_.text().empty()) return problem_.set_quietly(shown);
  problem_.set(shown);
}

journal_position progress_tracker::first_unsent() const {
  const platform::mutex_lock lock(mutex_);
  const auto& large = reached_.large;
  return !large.empty() && reached_.has_passed(large.front()) ? large.front() : reached_.next;
}

void progress_tracker::end_at(const journal_position& end) {
  const platform::mutex_lock lock(mutex_);
  end_ = end;
}

bool progress_tracker::is_past_end(const journal_position& place) const {
  const platform::mutex_lock lock(mutex_);
  return end_ && records_between(place, *end_) == 0;
}

void progress_tracker::stop() {
  const platform::mutex_lock lock(mutex_);
  stopped_ = true;
  changed_.notify_all();
}

forwarder_status progress_tracker::status(const journal_position& oldest,
                                          const journal_position& end) const {
  const platform::mutex_lock lock(mutex_);
  // Records that the journal has deleted before they were sent count as lost at once, even though
  // the backend has not yet been told of the loss.
  const std::uint64_t dropped =
      usual_.held.lost + (usual_.reading ? 0 : records_between(usual_.held.end, oldest));
  const std::uint64_t behind = records_between(reached_.next, end_.value_or(end));
  std::uint64_t large = 0;
  for (const journal_position& each : reached_.large) large += reached_.has_passed(each) ? 1 : 0;

  forwarder_status result{.lag_records = behind - std::min(behind, dropped) + large,
                          .sent = reached_.sent,
                          .sent_without_fields = sent_without_fields_,
                          .set_aside = reached_.set_aside,
                          .lost = reached_.lost + dropped,
                          .last_error = last_error_,
                          .problem = problem_.text()};
  for (const std::int64_t since_ns : {usual_.held.oldest_ns, large_.held.oldest_ns}) {
    if (since_ns <= 0) continue;
    const absl::Duration age = absl::Now() - absl::FromUnixNanos(since_ns);
    result.lag_seconds = std::max(result.lag_seconds, absl::ToDoubleSeconds(age));
  }
  return result;
}

}  // namespace logchute
