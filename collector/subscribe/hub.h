// Holds history (the recent records in memory) and the list of subscribers under one lock. So a
// subscriber that joins or catches up gets each record exactly once, from history or as a new one.
//
// Other classes do the work: `fan_out` delivers new records, `replay` starts a new subscriber,
// `catch_up` feeds a subscriber that is behind, and `stream_memory` limits the memory.
#pragma once

#include <map>

#include "collector/deferred/expander.h"
#include "collector/subscribe/catch_up.h"
#include "collector/subscribe/fan_out.h"
#include "collector/subscribe/query_runner.h"
#include "collector/subscribe/replay.h"
#include "collector/subscribe/stream_host.h"
#include "collector/subscribe/stream_memory.h"

namespace logchute {

// Safe to share between threads, but only one thread may publish.
class hub {
 public:
  // The limit on subscribers that search. Each search has its own cache in RE2, which takes memory.
  static constexpr std::size_t most_searches = 128;

  hub(const stream_options& options, const stream_host& host);
  ~hub();

  // Call this for each record batch, in order.
  void publish(record_batch_ptr records);
  // Call this instead of publish() for records that left the queue before they could be published.
  // `gap` has only their sequence numbers.
  void publish_gap(const record_batch& gap);

  struct admission {
    std::shared_ptr<subscriber> joined;  // null if there are too many searches
    std::string note;                    // for the user, if history does not reach far enough back
  };
  // Throws logchute::error for an invalid filter.
  admission subscribe(const subscription& request, std::string peer);
  void unsubscribe(subscriber& leaving);
  [[nodiscard]] std::shared_ptr<const subscriber_list> subscribers() const;
  // Makes every subscriber finish, including those that join later. Every query fails.
  void close();

  // Starts a query of the records that are stored now. Returns null if there are too many queries.
  std::shared_ptr<running_query> start_query(query_runner::query work);
  [[nodiscard]] std::size_t running_queries() const { return queries_.running(); }

  // Returns the next few batches of history after the cursor. Without a cursor, the result says
  // only where history starts and ends.
  [[nodiscard]] history::snapshot history_after(const cursor& reached = {}) const;
  // Lets a subscriber that was behind get new records directly again, if it has reached the end of
  // history. Returns whether it did. `rewinds` is from outbox::lag.
  bool rejoin(subscriber& behind, std::uint64_t rewinds);

  [[nodiscard]] std::optional<found_record> find_in_history(std::uint64_t seq);
  // Returns text such as "; earlier records are in app.log", or "" if no file has them.
  [[nodiscard]] std::string where_else() const;

  [[nodiscard]] const stream_options& options() const { return options_; }
  [[nodiscard]] const stream_host& host() const { return host_; }
  [[nodiscard]] stream_memory& memory() { return memory_; }
  void enforce_memory_limit(instant now);

 private:
  void format_history() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const stream_options& options_;
  const stream_host& host_;
  stream_memory memory_{options_};
  fan_out fan_out_{*this};
  replay replay_{*this};

  mutable platform::mutex mutex_;
  // While there are subscribers, all log calls in history_ are formatted.
  history history_ ABSL_GUARDED_BY(mutex_);
  expander publishers_expander_;
  // The list is replaced and never changed, so a copy of the pointer can be used without the lock.
  std::shared_ptr<const subscriber_list> subscribers_ ABSL_GUARDED_BY(mutex_);
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;

  // The threads come last, since they use all the other members.
  search_scheduler searches_;
  query_runner queries_{searches_};
  catch_up catch_up_{*this};
  std::map<const subscriber*, std::unique_ptr<catch_up>> search_threads_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::unique_ptr<catch_up>> stopping_ ABSL_GUARDED_BY(mutex_);
};

// Whether the journal is done with all records before `place`, and will store no more of them.
bool journal_has_passed(const journal_progress& journal, const cursor& place);
// Whether the journal has records from before the start of history.
bool has_older_records(const journal_index& journal, const cursor& history_start);

}  // namespace logchute
