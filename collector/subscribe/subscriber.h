// One subscriber's outbox (its unsent records) and its lock. Three threads use it: the publisher
// adds new records, catch_up adds earlier records, and a server thread takes them out to send.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <string>

#include "collector/platform/mutex.h"
#include "collector/query/selection.h"
#include "collector/subscribe/catch_up_state.h"
#include "collector/subscribe/outbox.h"
#include "collector/subscribe/search_budget.h"
#include "collector/subscribe/wait_budget.h"

namespace logchute {

class subscriber {
 public:
  enum class state {
    busy,      // more records wait
    idle,      // no record waits; the on_wake() callback is called when a record arrives
    finished,  // this was the last batch
  };

  // ask_for_more() must wake this subscriber's catch_up thread. It is called under the lock.
  subscriber(const subscription& request, std::string peer, const stream_options& options,
             interest wanted, const cursor& start, bool has_journal,
             std::function<void()> ask_for_more);

  [[nodiscard]] const interest& wanted() const { return wanted_; }
  [[nodiscard]] bool searches() const { return wanted_.matching.searches(); }
  [[nodiscard]] bool has_left() const { return left_.load(); }
  [[nodiscard]] const std::string& peer() const { return peer_; }
  [[nodiscard]] bool follows() const { return follows_; }

  // The publisher calls this with new records, and the call may wait for room. Time since `now`
  // spent waiting for other subscribers also counts against this subscriber's limit on waiting.
  void offer(std::span<const entry_run> runs, const position& end, instant now,
             const std::function<bool()>& may_wait);
  // The subscriber will get the current batch, and the following ones, from catch_up.
  void fall_behind();
  // Handles records up to `end` that the publisher never saw. See outbox::skip().
  void skip(std::uint64_t records, const position& end, const std::string& cause);
  [[nodiscard]] search_budget& own_search_budget() { return search_budget_; }
  // Accepts no newer records. After the waiting records, the stream ends with a frame of this kind.
  void finish(frame_kind last);

  // The server's thread calls the next four functions. `wake` runs under the lock, on any thread.
  void on_wake(std::function<void()> wake);
  state take(std::size_t room, instant now, frame_batch& out);
  // The server's thread must call take() by this time, even if the subscriber is idle.
  [[nodiscard]] instant heartbeat_due() const { return heartbeat_due_; }
  void leave();

  // catch_up calls this group of functions.
  std::optional<outbox::lag> wants_more();
  [[nodiscard]] catch_up_state& catch_up_progress() { return catch_up_state_; }
  // Calls change(outbox&) under the lock. Does nothing if the position to refill from has moved
  // back since wants_more() returned this value of `rewinds`.
  void update(std::uint64_t rewinds, const std::function<void(outbox&)>& change);

  // Calls use(outbox&) under the lock.
  template <class Use>
  auto with_outbox(Use use) {
    const platform::mutex_lock lock(mutex_);
    return use(outbox_);
  }

 private:
  void wake() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const stream_options& options_;
  const interest wanted_;
  const std::string peer_;
  const bool follows_;
  const std::function<void()> ask_for_more_;
  instant heartbeat_due_{};        // only the server's thread uses it
  catch_up_state catch_up_state_;  // only catch_up uses it, once the subscriber has started
  search_budget search_budget_;    // only the publisher uses it
  std::atomic<bool> left_ = false;

  platform::mutex mutex_;
  std::condition_variable room_made_;
  outbox outbox_ ABSL_GUARDED_BY(mutex_);
  wait_budget wait_budget_ ABSL_GUARDED_BY(mutex_);
  std::optional<frame_kind> last_frame_ ABSL_GUARDED_BY(mutex_);
  std::function<void()> wake_ ABSL_GUARDED_BY(mutex_);
  bool asleep_ ABSL_GUARDED_BY(mutex_) = false;
};

using subscriber_list = std::vector<std::shared_ptr<subscriber>>;

inline std::size_t count_searches(const subscriber_list& all) {
  return static_cast<std::size_t>(std::ranges::count_if(all, &subscriber::searches));
}

}  // namespace logchute
