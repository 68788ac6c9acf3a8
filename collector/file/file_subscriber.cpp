#include "collector/file/file_subscriber.h"

#include "collector/report.h"

namespace logchute {
namespace {

using namespace std::chrono_literals;

constexpr auto retry_interval = 200ms;
constexpr auto hung_after = 2s;

}  // namespace

file_subscriber::file_subscriber(const file_options& options, backlog::cursor& cursor)
    : path_(options.path),
      cursor_(cursor),
      writer_(options, [&cursor] { cursor.note_progress(); }) {
  try {
    writer_.open();
  } catch (const platform::no_listener& failure) {
    set_problem(failure.what());
  }
  thread_ = std::jthread([this] { run(); });
}

std::uint64_t file_subscriber::attach(const mapped_queue& queue, checkpoint_slot slot,
                                      std::uint64_t first_seq) {
  const checkpoint at = slot.load().value_or(checkpoint{first_seq, first_seq});
  const std::lock_guard lock(mutex_);
  positions_[&queue] = std::make_shared<file_position>(file_position{slot, at});
  return std::max(at.next_seq, at.until_seq);
}

void file_subscriber::detach(const mapped_queue& queue) {
  const std::lock_guard lock(mutex_);
  positions_.erase(&queue);
}

void file_subscriber::run() {
  while (const std::optional<backlog::delivery> next = cursor_.next()) {
    while (!next->records->bytes.empty() && !deliver(*next)) {
      if (gone() || !cursor_.pause(retry_interval)) return;
    }
  }
}

bool file_subscriber::deliver(const backlog::delivery& next) {
  std::unique_lock lock(mutex_);
  const auto found = positions_.find(next.queue.get());
  if (found == positions_.end()) return true;  // the file was moved on, and that queue is gone
  const std::shared_ptr<file_position> position = found->second;
  lock.unlock();
  try {
    writer_.write(*next.records, *position);
    set_problem("");
    return true;
  } catch (const platform::no_listener& failure) {
    gone_.store(path_ == "-");
    set_problem(failure.what());
  } catch (const std::exception& failure) {
    set_problem(failure.what());
  }
  return false;
}

void file_subscriber::set_problem(const std::string& text) {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(problem_, text) == text) return;
  }
  report(text.empty() ? "writing to " + path_ + " again"
                      : text + "; its records wait in the queue");
}

std::string file_subscriber::problem() const {
  const std::lock_guard lock(mutex_);
  return problem_;
}

void file_subscriber::report_trouble() {
  if (missed() != 0 && !std::exchange(missing_reported_, true)) {
    report("the queue is full, so " + path_ + " is missing records that the other files have");
  }
  const std::string hung = "a write to " + path_ + " has hung";
  const bool stalled = stalled_for() > hung_after;
  if (problem() == (stalled ? "" : hung)) set_problem(stalled ? hung : "");
}

}  // namespace logchute
