// Feeds subscribers that are behind, from the journal and then from history (recent records in
// memory), until they can get new records directly. It reads only as fast as each one receives.
//
// Subscribers without a search share one thread, which reads a chunk for each in turn. A subscriber
// with a search gets its own thread, since searching a single record may take minutes.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <thread>

#include "collector/platform/mutex.h"
#include "collector/subscribe/search_scheduler.h"

namespace logchute {

class hub;
class subscriber;

// One catch-up thread, which starts at the first wake(). Any thread may call its functions.
class catch_up {
 public:
  // Serves all subscribers that have no search.
  explicit catch_up(hub& source) : hub_(source) {}
  // Serves one subscriber that has a search. Pass that subscriber to serve() before any wake().
  catch_up(hub& source, search_scheduler& searches) : hub_(source), searches_(&searches) {}
  ~catch_up();

  void serve(const std::shared_ptr<subscriber>& searcher) { searcher_ = searcher; }
  // Tells the thread that a subscriber has room for more records.
  void wake();
  // Abandons any search, and returns at once.
  void stop();
  // Whether the thread has stopped, so that this object can be destroyed without waiting.
  [[nodiscard]] bool ended() const { return stopped_.load() && !running_.load(); }

 private:
  // The result of a step. After `idle` the thread sleeps until woken, after `waiting` it sleeps
  // briefly, and after `worked` it continues at once.
  enum class outcome : std::uint8_t { idle, waiting, worked };
  class refill_step;

  void work();
  outcome serve_all();
  outcome serve_searcher();

  hub& hub_;
  search_scheduler* const searches_ = nullptr;
  std::weak_ptr<subscriber> searcher_;

  platform::mutex mutex_;
  std::condition_variable changed_;
  bool woken_ ABSL_GUARDED_BY(mutex_) = false;
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> running_ = false;
  std::thread thread_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace logchute
