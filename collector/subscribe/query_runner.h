// Runs each query of the stored records on a thread of its own, so that a query delays neither the
// publishing of new records nor the server.
#pragma once

#include <functional>
#include <list>
#include <thread>

#include "collector/subscribe/search_scheduler.h"
#include "collector/subscribe/stored_records.h"

namespace logchute {

// The state shared by a query's thread and the connection that waits for it. Thread-safe.
class running_query {
 public:
  struct outcome {
    std::string answer;
    std::string failure;  // if this is not empty, there is no answer
  };

  // wake() is called on the query's thread, when the outcome is ready.
  void on_wake(std::function<void()> wake);
  // Returns nothing while the query runs.
  std::optional<outcome> take_outcome();
  // Stops the query at its next step. After this call, wake() is not called.
  void abandon();

 private:
  friend class query_runner;

  void finish(outcome result);

  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> finished_ = false;
  platform::mutex mutex_;
  std::function<void()> wake_ ABSL_GUARDED_BY(mutex_);
  std::optional<outcome> outcome_ ABSL_GUARDED_BY(mutex_);
};

// Queries take turns with the subscribers' searches, so all of them together use one core. Safe to
// share between threads.
class query_runner {
 public:
  using query = std::function<std::string(stored_records&)>;

  // This limit also bounds the queries' memory. A query counts until its answer has been sent.
  static constexpr std::size_t most_queries = 12;

  explicit query_runner(search_scheduler& turns) : turns_(turns) {}
  ~query_runner();

  // Returns null if there are too many queries, or after close().
  std::shared_ptr<running_query> start(stored_records stored, query work);
  [[nodiscard]] std::size_t running() const;
  // Makes every query fail.
  void close();

 private:
  struct worker {
    std::shared_ptr<running_query> state;
    std::thread thread;
  };

  running_query::outcome run(stored_records stored, const query& work,
                             const std::atomic<bool>& cancelled);

  search_scheduler& turns_;
  mutable platform::mutex mutex_;
  std::list<worker> workers_ ABSL_GUARDED_BY(mutex_);
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace logchute
