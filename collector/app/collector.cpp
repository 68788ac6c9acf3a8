#include "collector/app/collector.h"

#include <boost/json/array.hpp>
#include <boost/json/value.hpp>

#include "collector/base/report.h"
#include "collector/render/json.h"
#include "collector/status/status.h"
#include "shared/queue/description.h"
#include "shared/queue/observer.h"
#include "shared/util/units.h"

namespace logchute {
namespace {

using namespace std::chrono_literals;

// How long finish() waits for an output that makes no progress.
constexpr auto time_limit = 3s;

}  // namespace

collector::collector(collector_options options)
    : name_(options.name),
      options_(std::move(options)),
      backlog_(memory_quota_for(options_.queue)) {
  deaths_.mode = options_.deaths;
  backlog_.set_field_rules(options_.fields);
  intake& source = *intakes_.emplace_back(open_queue(name_));
  current_ = source.queue();
  first_change_ = prepare(options_);
  open_streams(source.first_seq());
}

void collector::start() {
  collector_change first = *std::exchange(first_change_, std::nullopt);
  outputs_.commit(std::move(first.destinations));
  note_history_file();
  const backlog::consumer_ptr for_streams = backlog_.add_consumer(output_kind::streams);
  forwarders_.commit(std::move(first.forwarding), outputs_.journal());
  start_intake(*intakes_.back());
  feed_.start(for_streams, *streams_);
  streams_->start();

  const std::uint64_t limit = current_queue()->geometry().limit();
  if (requested_limit(options_.queue) != 0 && choose_geometry(options_.queue).limit() != limit) {
    report(name_.label() + " exists, and keeps its size of " + format_size(limit) +
           "; remove it to choose another");
  }
}

collector::~collector() { feed_.stop(); }

void collector::open_streams(std::uint64_t first_seq) {
  const auto history_file = [this] {
    const platform::mutex_lock lock(mutex_);
    return history_file_;
  };
  streams_ = std::make_unique<stream_service>(
      options_.streams, stream_host{.queue = name_,
                                    .group = requested_group(options_.queue),
                                    .queue_identity = current_queue()->identity(),
                                    .first_seq = first_seq,
                                    .history_file = history_file,
                                    .barrier = [this] { return feed_.barrier(*current_queue()); },
                                    .may_wait = [this] { return backlog_.streams_may_wait(); },
                                    .status = [this] { return describe(); },
                                    .journal = [this] { return outputs_.journal(); },
                                    .crashes = [this] { return deaths_.latest(); }});
}

void collector::note_history_file() {
  const std::string first_file = options_.files.empty() ? "" : options_.files.front().path;
  const platform::mutex_lock lock(mutex_);
  history_file_ = first_file == "-" ? "" : first_file;
}

std::unique_ptr<intake> collector::open_queue(const auto& which) {
  return std::make_unique<intake>(
      std::make_shared<mapped_queue>(which, options_.queue, mapped_queue::role::reader), backlog_,
      deaths_);
}

void collector::start_intake(intake& source) {
  source.number_from(outputs_.attach(source.queue(), source.first_seq()));
  source.start();
  const platform::mutex_lock lock(mutex_);
  current_ = source.queue();
}

void collector::adopt(queue_ptr queue) {
  intake& source = **intakes_.insert(intakes_.begin(),
                                     std::make_unique<intake>(std::move(queue), backlog_, deaths_));
  source.number_from(outputs_.attach(source.queue(), source.first_seq()));
  source.start();
}

queue_ptr collector::current_queue() const {
  const platform::mutex_lock lock(mutex_);
  return current_;
}

collector::collector_change collector::prepare(collector_options options) const {
  // A reload cannot change the stream options. That includes --large-size, which files also use.
  options.streams = options_.streams;
  for (file_options& file : options.files) {
    if (file.holds != file_options::part::all) file.large_size = options_.streams.large_size;
  }
  forwarders::forwarder_change forwarding = forwarders_.prepare(options);
  outputs::output_change destinations = outputs_.prepare(options);
  return {std::move(options), std::move(destinations), std::move(forwarding)};
}

void collector::commit(collector_change next) {
  feed_.catch_up(*current_queue(), 1s);  // what was logged before now goes to the old outputs
  backlog_.set_field_rules(next.options.fields);
  outputs_.commit(std::move(next.destinations));
  forwarders_.commit(std::move(next.forwarding), outputs_.journal());
  options_ = std::move(next.options);
  deaths_.mode = options_.deaths;
  note_history_file();
  intakes_.back()->take(true);  // a finish() that failed may have paused the intake
}

// If the queue's file was deleted, opens a new queue and collects from both. This happens when
// systemd deletes a user's shared memory at logout, while programs still use that memory.
void collector::follow_replaced_queue() {
  const queue_ptr old = current_queue();
  if (old->still_at_path()) return;
  try {
    // If no size is configured, reuse the old queue's size, which a writer may have chosen.
    std::unique_ptr<intake> source = requested_limit(options_.queue) != 0
                                         ? open_queue(name_)
                                         : open_queue(mapped_queue::replacing{*old});
    source->follow(*intakes_.back());
    start_intake(*source);
    intakes_.push_back(std::move(source));
    report(name_.label() + " was deleted; serving a new one, and the old until its writers leave");
    new_queue_problem_.set("");
  } catch (const error& failure) {
    new_queue_problem_.set(failure.what());
  }
  old->header().deleted.store(1);
}

void collector::poll() {
  follow_replaced_queue();
  // If another collector took the new queue, leave the socket to that collector.
  if (new_queue_problem_.text().empty()) streams_->keep_listening();

  for (std::size_t i = intakes_.size() - 1; i-- > 0;) {
    if (intakes_[i]->queue()->still_at_path()) continue;  // not deleted: adopt() added it
    const mapped_queue& deleted = *intakes_[i]->queue();
    if (!deleted.has_writers()) {
      intakes_[i]->report_ends();
      if (!has_waiting(deleted)) intakes_[i]->take(false);
    }
    if (!intakes_[i]->idle()) continue;
    outputs_.detach(intakes_[i]->queue());
    intakes_.erase(intakes_.begin() + static_cast<std::ptrdiff_t>(i));
  }
  outputs_.poll();
  forwarders_.poll();
}

void collector::set_child(const death_log::child_process& child) {
  deaths_.set_child(child);
  if (!child.end) return;
  for (const auto& source : intakes_) source->report_ends();
}

bool collector::has_writers() const {
  return std::ranges::any_of(intakes_, [](const auto& in) { return in->queue()->has_writers(); });
}

bool collector::stuck() const { return outputs_.stuck(time_limit); }

bool collector::finish(const std::function<bool()>& keep_waiting) {
  const bool drained = drain(keep_waiting);
  forwarders_.finish(keep_waiting);
  return drained;
}

bool collector::drain(const std::function<bool()>& keep_waiting) {
  if (platform::identify(name_.path)) follow_replaced_queue();
  const auto moving = [&] { return keep_waiting() && !stuck(); };
  for (const auto& source : intakes_) {
    source->take(true);  // poll() may have paused the intake of a deleted queue
    source->report_ends();
    if (!wait_until_delivered(*source->queue(), std::chrono::nanoseconds::max(), moving))
      return false;
    // The files have the records now, but subscribers may not have been offered them yet.
    feed_.catch_up(*source->queue(), time_limit);
    source->take(false);
    while (!source->idle() && moving()) std::this_thread::sleep_for(1ms);
    if (!source->idle()) return false;
  }
  return true;
}

boost::json::object collector::describe() const {
  boost::json::object status{{"read_records", feed_.records()}, {"read_bytes", feed_.bytes()}};
  deaths_.describe(status);
  outputs_.describe(status);
  forwarders_.describe(status);
  boost::json::array& problems = status["problems"].emplace_array();
  problems.emplace_back(feed_.problem());  // make_status() leaves out an empty one
  problems.emplace_back(as_utf8(reload_problem_.text()));
  return make_status(*current_queue(), status);
}

}  // namespace logchute
