// Adds, replaces and removes outputs while records flow, without losing or repeating any.
#include "collector/app/outputs.h"

#include <boost/json/array.hpp>
#include <boost/json/value.hpp>
#include <set>

#include "collector/base/report.h"
#include "collector/file/crash_folder.h"
#include "collector/file/file_destination.h"
#include "collector/journal/journal_destination.h"
#include "collector/platform/output_file.h"
#include "collector/render/json.h"

namespace logchute {
namespace {

// How long a removed output may make no progress before it is stopped with records unwritten.
constexpr std::chrono::seconds removal_timeout{1};

const std::string& path_of(const outputs::options& wanted) {
  return std::visit([](const auto& each) -> const std::string& { return each.path; }, wanted);
}

std::shared_ptr<destination> make_destination(outputs::managed_output& of) {
  if (const auto* journal = std::get_if<journal_options>(&of.wanted)) {
    if (!of.progress) of.progress = std::make_shared<journal_progress>(journal->path);
    return std::make_shared<journal_destination>(*journal, of.progress);
  }
  if (const auto* folder = std::get_if<crash_folder_options>(&of.wanted)) {
    return std::make_shared<crash_folder>(*folder);
  }
  return std::make_shared<file_destination>(std::get<file_options>(of.wanted));
}

output_kind kind_of(const outputs::options& wanted) {
  if (std::holds_alternative<crash_folder_options>(wanted)) return output_kind::crash_folder;
  const auto* file = std::get_if<file_options>(&wanted);
  return file != nullptr && file->holds == file_options::part::large ? output_kind::large_file
                                                                     : output_kind::file;
}

template <class List>
auto find_path(List& list, const std::string& path) {
  return std::ranges::find_if(list, [&](const auto& each) { return path_of(each.wanted) == path; });
}

}  // namespace

outputs::output_change outputs::prepare(const collector_options& wanted) const {
  // Each file records its progress in one of the queue's fixed number of checkpoint slots. A
  // removed file keeps its slot until its last write has returned, so the old files count too.
  const std::vector<std::string> old_paths = paths_with_checkpoints();
  std::set<std::string> paths(old_paths.begin(), old_paths.end());
  for (const file_options& file : wanted.files) paths.insert(file.path);
  if (paths.size() > checkpoint_slot::most_files) {
    throw error("the old and the new files together are more than " +
                std::to_string(checkpoint_slot::most_files) +
                "; remove the old ones first, in a reload of their own");
  }
  output_change next;
  for (const file_options& file : wanted.files) next.push_back({file});
  if (!wanted.crash_folder.path.empty()) next.push_back({wanted.crash_folder});
  if (!wanted.journal.path.empty()) next.push_back({wanted.journal});

  for (managed_output& each : next) {
    const std::string& path = path_of(each.wanted);
    if (find_path(active(), path) != active().end()) continue;
    if (find_path(hung_, path) != hung_.end()) {
      throw error("a write to " + path + " has hung; try again once it has returned");
    }
    if (const auto file = platform::inspect(path);
        file && file->id == platform::identify(wanted.name.path)) {
      throw error(path + " is the queue itself; write to another file");
    }
    each.worker = std::make_unique<output_worker>(path, make_destination(each));
  }
  return next;
}

void outputs::commit(output_change next) {
  std::vector<managed_output*> new_outputs;
  {
    const platform::mutex_lock lock(mutex_);
    for (managed_output& each : next) {
      if (each.worker) {
        new_outputs.push_back(&each);
        // Adding a consumer makes the backlog keep its batches, until move_to() below sets where
        // this output starts.
        each.worker->use(backlog_.add_consumer(kind_of(each.wanted)));
        continue;
      }
      const auto before = find_path(active_, path_of(each.wanted));
      each.worker = std::move(before->worker);
      each.progress = before->progress;
      if (each.wanted != before->wanted) each.worker->replace(make_destination(each));
      active_.erase(before);
    }
    std::swap(active_, next);
  }

  const backlog::batch_index start = drain_removed(next);
  for (managed_output* each : new_outputs) {
    output_worker& worker = *each->worker;
    worker.consumer().move_to(start);
    for (const auto& [queue, first_seq] : first_seqs_) {
      // If a removed output skipped records, the output that replaces it writes the loss notice.
      std::uint64_t from = worker.consumer().next_seq(*queue).value_or(first_seq);
      for (const managed_output& left : next)
        from = std::min(from, left.worker->first_unwritten(queue));
      worker.attach(queue, from);
    }
    worker.start();
  }
  hung_.splice(hung_.end(), next);
  destroy_ended();
}

// Waits for the removed outputs to write their remaining batches. Returns the first batch that some
// removed output has not written.
backlog::batch_index outputs::drain_removed(const std::list<managed_output>& leaving) {
  std::vector<backlog::consumer*> consumers;
  for (const managed_output& each : leaving) consumers.push_back(&each.worker->consumer());
  const backlog::batch_index end = backlog_.stop_at_end(consumers);
  backlog::batch_index first_left = end;

  for (const managed_output& each : leaving) {
    const output_worker& worker = *each.worker;
    while (!worker.ended() && worker.consumer().stalled_for() < 2 * removal_timeout) {
      if (worker.consumer().stalled_for() > removal_timeout) worker.consumer().stop();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    if (worker.consumer().place() < end) {
      report(path_of(each.wanted) +
             " is removed without its last records; only an output that this " +
             "reload adds will get them");
    }
    first_left = std::min(first_left, worker.consumer().place());
    backlog_.remove_consumer(worker.consumer());
  }
  return first_left;
}

// Lists the files that use a checkpoint, including those of hung outputs, which may still resume.
std::vector<std::string> outputs::paths_with_checkpoints() const {
  std::vector<std::string> paths;
  for (const auto* list : {&active(), &hung_}) {
    for (const managed_output& each : *list) {
      if (const auto* file = std::get_if<file_options>(&each.wanted)) paths.push_back(file->path);
    }
  }
  return paths;
}

std::uint64_t outputs::attach(const queue_ptr& queue, std::uint64_t first_seq) {
  first_seqs_[queue] = first_seq;
  checkpoint_slot::keep_only(queue->notes(), paths_with_checkpoints());
  std::uint64_t first_unused_seq = first_seq;
  for (const managed_output& each : active())
    first_unused_seq = std::max(first_unused_seq, each.worker->attach(queue, first_seq));
  return first_unused_seq;
}

void outputs::detach(const queue_ptr& queue) {
  first_seqs_.erase(queue);
  for (const managed_output& each : active()) each.worker->detach(queue);
}

// Destroys the removed outputs whose threads have ended, and frees their checkpoint slots.
void outputs::destroy_ended() {
  if (std::erase_if(hung_, [](const managed_output& each) { return each.worker->ended(); }) == 0)
    return;
  for (const auto& [queue, first_seq] : first_seqs_)
    checkpoint_slot::keep_only(queue->notes(), paths_with_checkpoints());
}

void outputs::poll() {
  destroy_ended();
  for (const managed_output& each : active()) {
    each.worker->report_problem();
    if (each.worker->gone()) throw error("stopping, since standard output has been closed");
  }
}

bool outputs::stuck(backlog::clock::duration time_limit) const {
  return std::ranges::any_of(active(), [&](const managed_output& each) {
    return each.worker->gone() || each.worker->consumer().stalled_for() > time_limit;
  });
}

void outputs::describe(boost::json::object& status) const {
  boost::json::array files;
  const platform::mutex_lock lock(mutex_);
  for (const managed_output& each : active_) {
    boost::json::object item{{"path", as_utf8(path_of(each.wanted))},
                             {"missed", each.worker->consumer().skipped()}};
    if (const std::string problem = each.worker->problem(); !problem.empty()) {
      item["problem"] = as_utf8(problem);
    }
    if (const auto* journal = std::get_if<journal_options>(&each.wanted)) {
      item["bytes"] = each.progress->now().bytes;
      item["limit_bytes"] = journal->limit;
      status["journal"] = std::move(item);
    } else {
      files.push_back(std::move(item));
    }
  }
  status["files"] = std::move(files);
}

std::shared_ptr<const journal_progress> outputs::journal() const {
  const platform::mutex_lock lock(mutex_);
  // The journal is always the last output.
  return active_.empty() ? nullptr : active_.back().progress;
}

}  // namespace logchute
