#include "collector/pipeline/intake.h"

#include "shared/queue/observer.h"

namespace logchute {
namespace {

using namespace std::chrono_literals;

// This thread polls the queue, so a log call never has to wake it, and seldom competes with it for
// a cache line. After `polls_before_idle` polls that find nothing, the thread polls less often.
constexpr auto poll_interval = 1ms;
constexpr int polls_before_idle = 50;
constexpr auto idle_poll_interval = 80ms;

}  // namespace

intake::intake(queue_ptr queue, backlog& into, death_log& deaths)
    : queue_(std::move(queue)),
      backlog_(into),
      drain_(*queue_),
      watcher_(*queue_),
      deaths_(*queue_, drain_, deaths),
      progress_(std::make_shared<intake_progress>()) {
  progress_->queue = queue_;
}

intake::~intake() {
  running_.store(false);
  progress_->taking.store(false);
  queue_->wake_reader();
  if (thread_.joinable()) thread_.join();
}

void intake::follow(const intake& predecessor) {
  predecessors_ = predecessor.predecessors_;
  std::erase_if(predecessors_, [](const auto& each) { return each.expired(); });
  predecessors_.push_back(predecessor.progress_);
}

void intake::start() {
  // Watch the writers first: watcher_.start() unblocks a waiting writer, which may then crash.
  watch_writers();
  watcher_.start();
  thread_ = std::thread([this] { run(); });
}

void intake::take(bool more) {
  if (!progress_->taking.exchange(more) && more) idle_.store(false);
  queue_->wake_reader();
}

void intake::report_ends() {
  const std::uint64_t asked = ++reports_asked_;
  queue_->wake_reader();
  while (reports_done_.load() < asked) std::this_thread::sleep_for(100us);
}

// Checks for writers that have ended. Returns whether it must be called again soon.
bool intake::watch_writers() {
  using enum death_watch::urgency;
  const std::uint64_t asked = reports_asked_.load();
  const bool is_asked = asked != reports_done_.load();
  const bool is_working = progress_->taking.load() && deaths_.poll(is_asked               ? closing
                                                                   : watcher_.take_news() ? news
                                                                                          : none);
  if (is_asked && !is_working) reports_done_.store(asked);
  return is_working;
}

bool intake::release_finished() {
  const std::vector<batch> finished = backlog_.take_finished(*queue_);
  for (const batch& delivered : finished) {
    drain_.release(delivered);
    outstanding_ -= delivered.parts;
  }
  return !finished.empty();
}

void intake::note_round() {
  if (!drain_.caught_up()) return;
  if (!drain_.saw_lease()) progress_->whole_round.store(drain_.round_ticket());
  progress_->round.store(drain_.round_ticket());
}

// Waits until the records now in the deleted queues that this queue replaced are all in backlog_.
void intake::await_predecessors() {
  for (const auto& each : predecessors_) {
    const std::shared_ptr<const intake_progress> earlier = each.lock();
    if (!earlier) continue;
    const std::uint64_t tickets = earlier->queue->header().ticket.load() & layout::number_mask;
    if (tickets == earlier->whole_round.load()) continue;
    for (const std::uint64_t mark = take_barrier_ticket(*earlier->queue);
         earlier->round.load() <= mark && earlier->taking.load() && running_.load();) {
      std::this_thread::sleep_for(100us);
    }
  }
}

void intake::run() {
  const layout::atomic64& shortages = queue_->header().shortages;
  std::uint64_t shortages_seen = shortages.load(std::memory_order_relaxed);
  std::uint64_t round_size = 0;

  for (int empty_polls = 0; running_.load();) {
    if (const auto now = shortages.load(std::memory_order_relaxed); now != shortages_seen) {
      shortages_seen = now;
      backlog_.move_stalled_files_on();
    }
    if (release_finished()) empty_polls = 0;
    if (watch_writers()) empty_polls = 0;

    if (!progress_->taking.load()) {
      idle_.store(outstanding_ == 0);
    } else if (std::optional<batch> next = drain_.take()) {
      empty_polls = 0;
      round_size += next->copy_size;
      ++outstanding_;
      deaths_.note(*next);
      await_predecessors();
      backlog_.push(queue_, std::move(*next));
      note_round();
      if (!drain_.caught_up() || std::exchange(round_size, 0) >= batch::target_size) continue;
    } else if (empty_polls == polls_before_idle) {
      drain_.pause_while_idle(idle_poll_interval);
      continue;
    }
    empty_polls = std::min(empty_polls + 1, polls_before_idle);
    drain_.pause(poll_interval);
  }
  release_finished();
}

}  // namespace logchute
