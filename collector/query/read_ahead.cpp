#include "collector/query/read_ahead.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <thread>

#include "collector/platform/mutex.h"
#include "collector/platform/program.h"

namespace logchute {
namespace {

constexpr std::uint64_t most_jobs_ahead = 64;
// The limit on results that wait to be taken. Each thread may exceed it by one job's result.
constexpr std::size_t most_bytes_ahead = 8 * MiB;
constexpr std::chrono::milliseconds longest_wait_for_helper{10};
constexpr std::chrono::milliseconds longest_idle_time{200};

// How many more helper threads the process may start.
std::atomic<int>& free_helpers() {
  static std::atomic<int> count =
      std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, 4) - 1;
  return count;
}

}  // namespace

class read_ahead::job_queue : public std::enable_shared_from_this<job_queue> {
 public:
  void add(job work) {
    const platform::mutex_lock lock(mutex_);
    tasks_.push_back(std::make_shared<task>(task{std::move(work)}));
    changed_.notify_all();
  }

  journal_run take() {
    platform::mutex_lock lock(mutex_);
    const std::shared_ptr<task> oldest = tasks_.front();
    while (!oldest->result) {
      const std::shared_ptr<task> other = oldest->is_running ? next_to_start() : nullptr;
      if (other) {
        run_early(*other, lock);
      } else if (!oldest->is_running || !changed_.wait_for(lock, longest_wait_for_helper,
                                                           [&] { return !oldest->is_running; })) {
        run(*oldest, lock);
      }
    }
    tasks_.pop_front();
    bytes_ -= oldest->result->records->memory();
    changed_.notify_all();
    return std::move(*oldest->result);
  }

  void start_helper(bool in_background) {
    std::atomic<int>& free = free_helpers();
    int count = free.load();
    if (count == 0 || !free.compare_exchange_strong(count, count - 1)) return;
    try {
      std::thread([self = shared_from_this(), in_background] {
        if (in_background) platform::run_in_background();
        self->help();
        ++free_helpers();
      }).detach();
    } catch (const std::system_error&) {
      ++free;
    }
  }

  void close() {
    const platform::mutex_lock lock(mutex_);
    tasks_.clear();
    is_closed_ = true;
    changed_.notify_all();
  }

 private:
  struct task {
    job work;
    bool was_started = false;
    bool is_running = false;
    std::optional<journal_run> result;
  };

  void help() {
    platform::mutex_lock lock(mutex_);
    while (!is_closed_) {
      if (const std::shared_ptr<task> next = next_to_start()) {
        run_early(*next, lock);
      } else if (changed_.wait_for(lock, longest_idle_time) == std::cv_status::timeout) {
        forget_results();
        break;
      }
    }
  }

  // Frees all results but the next one, so that a stalled reader holds little memory. Their jobs
  // will run again.
  void forget_results() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    for (std::size_t i = 1; i < tasks_.size(); ++i) {
      if (!tasks_[i]->result) continue;
      bytes_ -= tasks_[i]->result->records->memory();
      tasks_[i] = std::make_shared<task>(task{tasks_[i]->work});
    }
  }

  // Null if there is no job to start, or no room for its result.
  std::shared_ptr<task> next_to_start() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const auto next = std::ranges::find(tasks_, false, &task::was_started);
    return next == tasks_.end() || bytes_ >= most_bytes_ahead ? nullptr : *next;
  }

  // The caller must hold the lock, which is released while the job runs. Clang's thread safety
  // analysis cannot follow that, here or in run_early().
  void run(task& which, platform::mutex_lock& lock) ABSL_NO_THREAD_SAFETY_ANALYSIS {
    which.was_started = true;
    lock.unlock();
    journal_run result = which.work();
    lock.lock();
    if (which.result) return;
    bytes_ += result.records->memory();
    which.result = std::move(result);
  }

  // Runs a job ahead of its turn. If it fails, take() runs it again, so that errors come in order.
  void run_early(task& which, platform::mutex_lock& lock) ABSL_NO_THREAD_SAFETY_ANALYSIS {
    which.is_running = true;
    try {
      run(which, lock);
    } catch (const std::exception&) {
      if (!lock.owns_lock()) lock.lock();
    }
    which.is_running = false;
    changed_.notify_all();
  }

  platform::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::shared_ptr<task>> tasks_ ABSL_GUARDED_BY(mutex_);
  std::size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;  // the memory of the results not yet taken
  bool is_closed_ ABSL_GUARDED_BY(mutex_) = false;
};

read_ahead::read_ahead(reading_threads threads)
    : queue_(std::make_shared<job_queue>()), threads_(threads) {}

read_ahead::~read_ahead() { queue_->close(); }

// Most readers want only a chunk or two, so reading ahead starts small and grows with each job.
bool read_ahead::wants_more() const {
  const std::uint64_t ahead = threads_ == reading_threads::none ? 1 : taken_ * taken_;
  return added_ - taken_ < std::clamp<std::uint64_t>(ahead, 1, most_jobs_ahead);
}

void read_ahead::add(job work) {
  queue_->add(std::move(work));
  ++added_;
}

journal_run read_ahead::take() {
  if (added_ - taken_ > 1) queue_->start_helper(threads_ == reading_threads::in_background);
  journal_run result = queue_->take();
  ++taken_;
  return result;
}

}  // namespace logchute
