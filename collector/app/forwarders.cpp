// Starts and stops forwarders, so that neither a reload nor an exit drops records silently.
#include "collector/app/forwarders.h"

#include <fmt/format.h>

#include <boost/json/array.hpp>
#include <boost/json/value.hpp>

#include "collector/base/report.h"
#include "collector/forward/sender.h"
#include "collector/forward/set_aside.h"
#include "collector/render/json.h"
#include "shared/util/paths.h"
#include "shared/util/units.h"

namespace logchute {

class forwarders::forwarder {
 public:
  forwarder(const forward_options& wanted, const collector_options& within)
      : options(wanted),
        folder(within.journal.path),
        tracker_(wanted.name, progress_tracker::files_of(folder, wanted.name),
                 wanted.dropped_fields),
        usual_(record_size::usual, wanted, within.streams.large_size, tracker_, pacer_),
        large_(record_size::large, wanted, within.streams.large_size, tracker_, pacer_) {}
  ~forwarder() {
    pacer_.stop();
    tracker_.stop();
  }

  void start(const std::shared_ptr<const journal_progress>& journal) {
    if (journal_) return;
    journal_ = journal;
    const journal_position from = tracker_.begin(oldest());
    usual_.start(journal, from);
    large_.start(journal, from);
  }

  void tell_progress() const { journal_->note_sent(options.name, tracker_.first_unsent()); }

  // Makes the forwarder stop after the records that the journal holds now.
  void drain() {
    if (!removed.exchange(true)) tracker_.end_at(journal_->now().end);
    hurry();
  }

  [[nodiscard]] bool shares_files_with(const forwarder& other) const {
    return options.name == other.options.name && folder == other.folder;
  }

  void hurry() {
    pacer_.hurry();
    journal_->interrupt();
  }

  [[nodiscard]] forwarder_status status() const {
    const journal_progress::journal_state now = journal_->now();
    return tracker_.status(now.start, now.end);
  }

  const forward_options options;
  const std::string folder;
  // True once a reload has removed this forwarder. It still sends the records from before then.
  std::atomic<bool> removed = false;

 private:
  [[nodiscard]] journal_position oldest() const try {
    const journal_files files(folder);
    return files.segments.empty() ? journal_position() : files.segments.front().start;
  } catch (const error&) {
    return {};  // the sender will get the same error, and report it
  }

  std::shared_ptr<const journal_progress> journal_;
  progress_tracker tracker_;
  pacer pacer_;
  sender usual_;
  sender large_;
};

namespace {

using namespace std::chrono_literals;

// How long a forwarder may go on sending when the collector stops, and when a reload replaces it.
constexpr auto finish_timeout = 10s;
constexpr auto replacement_timeout = 1s;
// A wait for a forwarder ends early if its backend accepts no record for `silence_timeout`, or for
// `failure_timeout` if the last attempt has failed.
constexpr auto silence_timeout = 5s;
constexpr auto failure_timeout = 1s;

void wait_until_sent(const forwarders::list& ending, pacer::clock::duration longest,
                     const std::function<bool()>& keep_waiting) {
  struct watched_forwarder {
    const forwarders::forwarder* which;
    std::uint64_t lag;
    pacer::clock::time_point moved;
  };
  const auto start = pacer::clock::now();
  std::vector<watched_forwarder> busy;
  busy.reserve(ending.size());
  for (const auto& each : ending) {
    each->hurry();
    busy.push_back({each.get(), 0, start});
  }
  while (!busy.empty() && pacer::clock::now() - start < longest && keep_waiting()) {
    std::this_thread::sleep_for(5ms);
    const auto now = pacer::clock::now();
    for (auto each = busy.begin(); each != busy.end();) {
      const forwarder_status status = each->which->status();
      if (std::exchange(each->lag, status.lag_records) != status.lag_records) each->moved = now;
      const auto time_limit = status.problem.empty() ? silence_timeout : failure_timeout;
      each = each->lag == 0 || now - each->moved > time_limit ? busy.erase(each) : each + 1;
    }
  }
}

bool has_sent_all(const std::string& name, const std::string& folder) {
  const std::string files = progress_tracker::files_of(folder, name);
  const auto reached = load_progress(progress_tracker::progress_path(files));
  if (!reached || !reached->large.empty() || has_set_aside(progress_tracker::refused_path(files))) {
    return false;
  }
  journal_reader rest(folder, reached->next);
  while (const auto run = rest.next()) {
    if (run->lost != 0 || !run->records->bytes.empty()) return false;
  }
  return true;
}

}  // namespace

forwarders::forwarder_change forwarders::prepare(const collector_options& wanted) const {
  list next;
  for (const forward_options& options : wanted.forwarders) {
    const auto same = std::ranges::find_if(running(), [&](const auto& each) {
      return !each->removed && each->options == options && each->folder == wanted.journal.path;
    });
    next.push_back(same != running().end() ? *same : std::make_shared<forwarder>(options, wanted));
  }
  check_removals(next);
  return {std::move(next), wanted.default_journal};
}

// Whether a forwarder in `wanted` will send the records that `leaving` has not sent. A forwarder
// with the same name will. So will a new forwarder with the same kind and filter (for example after
// a URL was corrected), because a new forwarder starts at the journal's oldest record.
bool forwarders::is_replaced(const forwarder& leaving, const list& wanted) const {
  const auto job_of = [](const forwarder& which) {
    const forward_options& its = which.options;
    return std::tie(which.folder, its.backend.kind, its.takes);
  };
  return std::ranges::any_of(wanted, [&](const auto& each) {
    const auto has_same_files = [&](const auto& old) {
      return !old->removed && old->shares_files_with(*each);
    };
    return each->shares_files_with(leaving) ||
           (job_of(*each) == job_of(leaving) && std::ranges::none_of(running(), has_same_files));
  });
}

void forwarders::check_removals(const list& wanted) const {
  for (const auto& each : running()) {
    const forwarder_status now = each->status();
    if (each->removed || now.lag_records == 0 || now.problem.empty() || is_replaced(*each, wanted))
      continue;
    throw error(fmt::format(
        "this would leave {} unsent in {} ({}); reload when they have been sent, or restart the "
        "collector to go on without them",
        count_of(now.lag_records, "record"), each->folder, now.problem));
  }
}

void forwarders::commit(forwarder_change next,
                        const std::shared_ptr<const journal_progress>& journal) {
  list replaced;
  list removed;
  for (const auto& each : running()) {
    const auto takes_over = [&](const auto& other) { return other->shares_files_with(*each); };
    if (std::ranges::count(next.wanted, each) != 0) continue;
    if (!each->removed && is_replaced(*each, next.wanted)) {
      replaced.push_back(each);
    } else if (std::ranges::none_of(next.wanted, takes_over)) {
      removed.push_back(each);
    }
  }
  for (const auto& each : removed) each->drain();
  wait_until_sent(replaced, replacement_timeout, [] { return true; });
  replaced.clear();

  const platform::mutex_lock lock(mutex_);
  running_ = std::move(next.wanted);  // this destroys, and so stops, the replaced forwarders
  running_.insert(running_.end(), removed.begin(), removed.end());
  journal_ = journal;
  default_journal_ = next.default_journal;
  for (const auto& each : running_) each->start(journal);
  register_with_journal();
}

void forwarders::poll() {
  const platform::mutex_lock lock(mutex_);
  const auto done = [](const auto& each) {
    return each->removed && each->status().lag_records == 0;
  };
  if (std::erase_if(running_, done) != 0) register_with_journal();
}

void forwarders::register_with_journal() const {
  if (!journal_) return;
  list readers = default_journal_ ? running() : list();
  std::erase_if(readers, [&](const auto& each) { return each->folder != journal_->folder(); });
  std::vector<std::string> names;
  for (const auto& each : readers) names.push_back(each->options.name);
  journal_->keep_only_for(names);
  for (const auto& each : readers) each->tell_progress();
}

void forwarders::finish(const std::function<bool()>& keep_waiting) {
  wait_until_sent(running(), finish_timeout, keep_waiting);
  for (const auto& each : running()) {
    const std::uint64_t left = each->status().lag_records;
    if (left == 0) continue;
    report(fmt::format(
        "{} not yet sent to {}; a collector with the same --forward and --journal {} will go on",
        count_of(left, "record"), each->options.name, each->folder));
  }
  const platform::mutex_lock lock(mutex_);
  running_.clear();
}

void forwarders::describe(boost::json::object& status) const {
  boost::json::array all;
  const platform::mutex_lock lock(mutex_);
  for (const auto& each : running()) {
    const forwarder_status now = each->status();
    boost::json::object& item = all.emplace_back(nullptr).emplace_object();
    // After a change of journal, an old and a new forwarder share a name. Metrics need two names.
    item["name"] = each->options.name + (each->removed ? " (removed)" : "");
    item["kind"] = name_of(each->options.backend.kind);
    item["lag_records"] = now.lag_records;
    item["lag_seconds"] = now.lag_seconds;
    item["sent"] = now.sent;
    item["sent_without_fields"] = now.sent_without_fields;
    item["set_aside"] = now.set_aside;
    item["lost"] = now.lost;
    if (!now.last_error.empty()) item["last_error"] = as_utf8(now.last_error);
    if (!now.problem.empty()) item["problem"] = as_utf8(now.problem);
  }
  status["forwarders"] = std::move(all);
}

void remove_journal_if_sent(const collector_options& options) try {
  const std::string& folder = options.journal.path;
  const auto done = [&](const forward_options& each) { return has_sent_all(each.name, folder); };
  if (!std::ranges::all_of(options.forwarders, done)) return;
  // Delete the records first. Records left without the progress files would be sent again.
  for (const segment& each : journal_files(folder).segments) platform::remove_file(each.path);
  std::error_code ignored;
  std::filesystem::remove_all(os_path(folder), ignored);
} catch (const error& failure) {
  report(std::string("leaving the journal: ") + failure.what());
}

}  // namespace logchute
