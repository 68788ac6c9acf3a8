#include "collector/subscribe/query_runner.h"

#include <algorithm>

namespace logchute {

void running_query::on_wake(std::function<void()> wake) {
  const platform::mutex_lock lock(mutex_);
  wake_ = std::move(wake);
}

std::optional<running_query::outcome> running_query::take_outcome() {
  const platform::mutex_lock lock(mutex_);
  return std::exchange(outcome_, std::nullopt);
}

void running_query::abandon() {
  const platform::mutex_lock lock(mutex_);
  cancelled_.store(true);
  wake_ = nullptr;
  outcome_.reset();
}

void running_query::finish(outcome result) {
  const platform::mutex_lock lock(mutex_);
  outcome_ = std::move(result);
  finished_.store(true);
  if (wake_) wake_();
}

query_runner::~query_runner() {
  close();
  const platform::mutex_lock lock(mutex_);
  for (worker& each : workers_) each.thread.join();
}

std::shared_ptr<running_query> query_runner::start(stored_records stored, query work) {
  const platform::mutex_lock lock(mutex_);
  workers_.remove_if([](worker& each) {
    const bool over = each.state->finished_.load() && each.state->cancelled_.load();
    if (over) each.thread.join();
    return over;
  });
  if (closed_ || workers_.size() >= most_queries) return nullptr;

  auto state = std::make_shared<running_query>();
  const auto body = [this, state](stored_records records, const query& asked) {
    state->finish(run(std::move(records), asked, state->cancelled_));
  };
  try {
    workers_.push_back({state, std::thread(body, std::move(stored), std::move(work))});
  } catch (const std::system_error&) {
    return nullptr;  // the system has no more threads
  }
  return state;
}

running_query::outcome query_runner::run(stored_records stored, const query& work,
                                         const std::atomic<bool>& cancelled) try {
  const search_scheduler::turn turn(turns_, cancelled);
  return {.answer = work(stored)};
} catch (const search_abandoned&) {
  // A query is also abandoned when its client leaves, but then nobody reads this text.
  return {.failure = "the collector is stopping"};
} catch (const std::exception& failure) {
  return {.failure = failure.what()};
}

std::size_t query_runner::running() const {
  const platform::mutex_lock lock(mutex_);
  return static_cast<std::size_t>(std::ranges::count_if(
      workers_, [](const worker& each) { return !each.state->finished_.load(); }));
}

void query_runner::close() {
  const platform::mutex_lock lock(mutex_);
  closed_ = true;
  for (const worker& each : workers_) each.state->cancelled_.store(true);
}

}  // namespace logchute
