// The collector of one queue. An intake reads the queue's records into the backlog, where they wait
// for the outputs and for the streams (live subscribers).
//
//   queue --> intake --> backlog --+--> output_worker --> destination: a file, or the journal,
//                                  |                                   which the forwarders read
//                                  +--> stream_feed --> stream_service
//
// Each part has its own thread. The thread that owns this object only starts, polls and stops them.
#pragma once

#include <memory>

#include "collector/app/forwarders.h"
#include "collector/app/outputs.h"
#include "collector/base/report.h"
#include "collector/pipeline/intake.h"
#include "collector/platform/mutex.h"
#include "collector/server/stream_feed.h"

namespace logchute {

class collector {
 public:
  // Throws queue_busy if the queue has a reader, and file_in_use if a file has a collector.
  explicit collector(collector_options options);
  // Starts to read records from the queue. It does not throw.
  void start();
  // Call finish() first, since the destructor waits for any write that is under way.
  ~collector();

  [[nodiscard]] const queue_name& name() const { return name_; }
  [[nodiscard]] stream_service& streams() { return *streams_; }

  // `logchute run` calls this before its command starts, after it starts, and after it ends.
  void set_child(const death_log::child_process& child);

  // Call about twice a second. Throws if the collector cannot go on.
  void poll();
  [[nodiscard]] bool has_writers() const;
  // Also collects this queue into the same outputs. Throws queue_busy if it has a reader.
  void adopt(queue_ptr queue);
  // Whether an output has stopped making progress, so that finish() would fail.
  [[nodiscard]] bool stuck() const;
  // Whether the destructor would wait for an output that a reload removed.
  [[nodiscard]] bool has_hung_removed_outputs() const {
    return outputs_.has_hung_removed_outputs();
  }

  // Throws if removing this collector would leave records unsent to a failing log server.
  void check_may_leave() const { forwarders_.check_all_may_leave(); }

  // A reload has two steps. prepare() does all the work that can fail, and changes nothing.
  // commit() then applies the change.
  struct collector_change {
    collector_options options;
    outputs::output_change destinations;
    forwarders::forwarder_change forwarding;
  };
  [[nodiscard]] collector_change prepare(collector_options options) const;
  void commit(collector_change next);
  // Sets a problem for `logchute stat` to show. An empty text clears it.
  void set_problem(const std::string& text) { reload_problem_.set_quietly(text); }

  // Delivers all that was logged before the call. Returns false if a file cannot be written, or if
  // keep_waiting() returned false; the records then stay in the queue. Forwarders get a few
  // seconds, and what they have not sent stays in the journal.
  bool finish(const std::function<bool()>& keep_waiting);

 private:
  // `which` is a queue_name or a mapped_queue::replacing.
  [[nodiscard]] std::unique_ptr<intake> open_queue(const auto& which);
  void start_intake(intake& source);
  void open_streams(std::uint64_t first_seq);
  bool drain(const std::function<bool()>& keep_waiting);
  void follow_replaced_queue();
  void note_history_file();
  [[nodiscard]] queue_ptr current_queue() const;
  [[nodiscard]] boost::json::object describe() const;

  const queue_name name_;
  collector_options options_;
  backlog backlog_;
  death_log deaths_;

  mutable platform::mutex mutex_;  // the streams' threads also read the next two members
  queue_ptr current_ ABSL_GUARDED_BY(mutex_);
  std::string history_file_ ABSL_GUARDED_BY(mutex_);

  reported_problem reload_problem_;
  reported_problem new_queue_problem_;

  // Members are destroyed in reverse order, so the queues stay locked until the outputs stop.
  // The last intake reads the queue that is now at name_.path. The others read queues that adopt()
  // added, or that were deleted and still have writers.
  std::vector<std::unique_ptr<intake>> intakes_;
  outputs outputs_{backlog_};
  forwarders forwarders_;
  std::optional<collector_change> first_change_;  // held until start() applies it
  stream_feed feed_;
  std::unique_ptr<stream_service> streams_;
};

}  // namespace logchute
