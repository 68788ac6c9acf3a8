// A collector's forwarders, which send the journal's records to backends (log servers).
//
//   journal --+--> usual sender --> deliver() --> backend --> backend_connection
//             +--> large sender --> deliver() --> backend --> backend_connection
//
// Each forwarder has these two senders, so that large records do not delay the usual ones.
#pragma once

#include <boost/json/object.hpp>
#include <functional>
#include <memory>
#include <vector>

#include "collector/config/collector_options.h"
#include "collector/journal/journal_progress.h"
#include "collector/platform/mutex.h"

namespace logchute {

// Any thread may call describe(). Only the owner's thread may call the other functions.
class forwarders {
 public:
  class forwarder;
  using list = std::vector<std::shared_ptr<forwarder>>;
  struct forwarder_change {
    list wanted;
    bool default_journal = false;
  };

  // Creates the forwarders that are new or changed, and throws if it cannot. Also throws if the
  // change would leave records unsent to a failing backend. Nothing starts until commit().
  [[nodiscard]] forwarder_change prepare(const collector_options& wanted) const;
  // Throws if removing every forwarder would leave records unsent to a failing backend.
  void check_all_may_leave() const { check_removals({}); }
  // A changed forwarder resumes where it stopped. A removed one first sends its remaining records.
  void commit(forwarder_change next, const std::shared_ptr<const journal_progress>& journal);
  // Stops each removed forwarder that has sent all its records.
  void poll();

  // Waits a few seconds for the journal's records to be sent, stops, and reports what is unsent.
  void finish(const std::function<bool()>& keep_waiting);
  void describe(boost::json::object& status) const;

 private:
  // Only the owner's thread changes the list, so that thread may read it without the lock.
  [[nodiscard]] const list& running() const ABSL_NO_THREAD_SAFETY_ANALYSIS { return running_; }
  [[nodiscard]] bool is_replaced(const forwarder& leaving, const list& wanted) const;
  void check_removals(const list& wanted) const;
  void register_with_journal() const;

  mutable platform::mutex mutex_;
  list running_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<const journal_progress> journal_;
  bool default_journal_ = false;
};

// Deletes a stopped collector's journal, unless a record is unsent, or refused and kept in a file.
void remove_journal_if_sent(const collector_options& options);

}  // namespace logchute
