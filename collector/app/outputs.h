// A collector's outputs (log files, folder of crash reports, journal), and how reloads change them.
#pragma once

#include <boost/json/object.hpp>
#include <list>
#include <map>
#include <variant>

#include "collector/config/collector_options.h"
#include "collector/journal/journal_progress.h"
#include "collector/pipeline/output_worker.h"
#include "collector/platform/mutex.h"

namespace logchute {

// Any thread may call describe() and journal(). Only the owner's thread may call the others.
class outputs {
 public:
  using options = std::variant<file_options, crash_folder_options, journal_options>;
  struct managed_output {
    options wanted;
    std::unique_ptr<output_worker> worker;       // in a change, only a new output has one
    std::shared_ptr<journal_progress> progress;  // null for a file
  };
  using output_change = std::list<managed_output>;

  explicit outputs(backlog& source) : backlog_(source) {}

  // Opens the new outputs, and throws if it cannot. Nothing else changes until commit().
  [[nodiscard]] output_change prepare(const collector_options& wanted) const;
  // Removed outputs first write their waiting records. New outputs start where those stopped.
  void commit(output_change next);

  // These call destination::attach() or detach() for every output. attach() returns the first
  // sequence number that no output has used yet.
  std::uint64_t attach(const queue_ptr& queue, std::uint64_t first_seq);
  void detach(const queue_ptr& queue);

  // Throws if standard output has been closed.
  void poll();
  // Whether some output has made no progress for `time_limit`, or is permanently closed.
  [[nodiscard]] bool stuck(backlog::clock::duration time_limit) const;
  // Whether the destructor would wait for a write that has hung.
  [[nodiscard]] bool has_hung_removed_outputs() const { return !hung_.empty(); }
  void describe(boost::json::object& status) const;
  // Null if there is no journal. A reload that keeps the journal's folder keeps this object too.
  [[nodiscard]] std::shared_ptr<const journal_progress> journal() const;

 private:
  // Only the owner's thread changes active_, so that thread may read it without the lock.
  [[nodiscard]] const std::list<managed_output>& active() const ABSL_NO_THREAD_SAFETY_ANALYSIS {
    return active_;
  }
  backlog::batch_index drain_removed(const std::list<managed_output>& leaving);
  void destroy_ended();
  [[nodiscard]] std::vector<std::string> paths_with_checkpoints() const;

  backlog& backlog_;
  std::map<queue_ptr, std::uint64_t> first_seqs_;
  mutable platform::mutex mutex_;
  std::list<managed_output> active_ ABSL_GUARDED_BY(mutex_);
  std::list<managed_output> hung_;  // removed, but still inside a write that has not returned
};

}  // namespace logchute
