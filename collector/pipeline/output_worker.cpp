#include "collector/pipeline/output_worker.h"

#include "collector/platform/output_file.h"

namespace logchute {
namespace {

constexpr std::chrono::milliseconds retry_interval{200};
constexpr std::chrono::seconds hung_after{2};

format_threshold threshold_of(const destination& target) {
  return target.takes_unformatted_calls() ? no_level
                                          : static_cast<format_threshold>(target.least_level());
}

}  // namespace

output_worker::output_worker(std::string name, std::shared_ptr<destination> target)
    : name_(std::move(name)), target_(std::move(target)) {
  try {
    target_->open();
  } catch (const platform::no_listener& failure) {
    problem_.set(failure.what());
  }
  opened_ = true;
}

output_worker::~output_worker() {
  if (!thread_.joinable()) return;
  consumer_->stop();
  thread_.join();
  if (opened_) target_->finish();
}

void output_worker::start() {
  // A journal's first poll() repairs it. Call poll() here, so the repair ends before readers start.
  attempt([&] { target().poll(); });
  consumer_->set_threshold(threshold_of(target()));
  thread_ = std::thread([this] {
    run();
    ended_.store(true);
  });
}

std::uint64_t output_worker::attach(const queue_ptr& queue, std::uint64_t first_seq) {
  const platform::mutex_lock attaching(attach_mutex_);
  {
    const platform::mutex_lock lock(mutex_);
    first_seqs_[queue] = first_seq;
  }
  return target().attach(*queue, first_seq);
}

void output_worker::detach(const queue_ptr& queue) {
  const platform::mutex_lock attaching(attach_mutex_);
  target().detach(*queue);
  const platform::mutex_lock lock(mutex_);
  first_seqs_.erase(queue);
}

void output_worker::replace(std::shared_ptr<destination> successor) {
  {
    const platform::mutex_lock lock(mutex_);
    successor_ = std::move(successor);
  }
  consumer_->interrupt();
}

void output_worker::take_successor() {
  if (const platform::mutex_lock lock(mutex_); !successor_) return;
  std::shared_ptr<destination> before;
  {
    const platform::mutex_lock attaching(attach_mutex_);
    const platform::mutex_lock lock(mutex_);
    before = std::exchange(target_, std::exchange(successor_, nullptr));
  }
  before.reset();  // outside the locks, since the destructor may sync files and wait for a thread
  opened_ = false;
  const platform::mutex_lock attaching(attach_mutex_);
  platform::mutex_lock lock(mutex_);
  const auto attached = first_seqs_;
  lock.unlock();
  for (const auto& [queue, first_seq] : attached) target().attach(*queue, first_seq);
}

void output_worker::run() {
  const std::function<void()> note_progress = [this] { consumer_->note_progress(); };
  while (!consumer_->stopped() && !gone()) {
    auto due = backlog::clock::now() + retry_interval;
    consumer_->note_progress();  // poll() can hang too, for example while it syncs a file
    attempt([&] { due = target().poll(); });

    const format_threshold threshold = threshold_of(target());
    consumer_->set_threshold(threshold);
    std::optional<backlog::delivery> next = consumer_->next(due);
    if (!next || next->records->empty()) continue;
    std::vector<record_batch_ptr> batches = consumer_->enlarge(*next, target().best_write_size());
    while (!attempt([&] {
      // After a reload, the new destination may need records of lower levels to be formatted too.
      if (threshold_of(target()) < threshold) {
        for (record_batch_ptr& each : batches) consumer_->format_all(each);
      }
      target().write(batches, *next->queue, note_progress);
      problem_.set("");
    })) {
      if (gone() || !consumer_->pause(retry_interval)) return;
    }
    note_written(next->queue, batches.back()->next_seq);
    consumer_->pass();
  }
}

void output_worker::note_written(const queue_ptr& queue, std::uint64_t next_seq) {
  const platform::mutex_lock lock(mutex_);
  if (const auto found = first_seqs_.find(queue); found != first_seqs_.end()) {
    found->second = next_seq;
  }
}

std::uint64_t output_worker::first_unwritten(const queue_ptr& queue) const {
  const platform::mutex_lock lock(mutex_);
  return first_seqs_.at(queue);
}

bool output_worker::attempt(const std::function<void()>& action) {
  try {
    take_successor();
    if (!opened_) target().open();
    opened_ = true;
    action();
    return true;
  } catch (const platform::no_listener& failure) {
    gone_.store(name_ == "-");
    problem_.set(failure.what());
  } catch (const std::exception& failure) {
    problem_.set(failure.what());
  }
  return false;
}

std::string output_worker::problem() const {
  if (std::string own = problem_.text(); !own.empty()) return own;
  const platform::mutex_lock lock(mutex_);
  return target_->problem();
}

void output_worker::report_problem() {
  if (consumer_->skipped() != 0 && !std::exchange(missing_reported_, true)) {
    report("the queue is full, so " + name_ +
           " is missing records, for the other outputs to go on");
  }
  const std::string hung = "a write to " + name_ + " has hung";
  const bool stalled = consumer_->stalled_for() > hung_after;
  if (problem_.text() == (stalled ? "" : hung)) problem_.set(stalled ? hung : "");
}

}  // namespace logchute
