#include "collector/client/merged_reader.h"

#include <absl/time/clock.h>

#include <condition_variable>
#include <deque>
#include <thread>

#include "collector/client/context_reader.h"
#include "collector/platform/terminal.h"

namespace logchute {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

constexpr auto longest_wait_for_answer = 2s;
constexpr auto merge_delay = 250ms;  // a new record waits this long for older ones of other sources
constexpr auto retry_delay = 1s;
constexpr std::size_t most_buffered = 4 * MiB;  // for each source; one more piece may exceed it

// What a source's thread hands over at one time.
struct source_piece {
  enum class kind : std::uint8_t { records, separator, note };

  kind holds;
  std::uint64_t queue_identity = 0;
  std::string bytes;  // encoded records, or the text of a note
  std::size_t passed_on = 0;
  steady_clock::time_point arrived = steady_clock::now();

  [[nodiscard]] std::size_t memory() const { return sizeof *this + bytes.size(); }
};

struct source_state {
  enum class phase : std::uint8_t { connecting, earlier_records, new_records, ended, failed };

  phase now = phase::connecting;
  std::deque<source_piece> pieces;
  std::size_t memory = 0;
  bool separator_due = false;

  [[nodiscard]] bool has_ended() const { return now == phase::ended || now == phase::failed; }
  [[nodiscard]] bool is_finished() const { return has_ended() && pieces.empty(); }
};

class merged_reader {
 public:
  explicit merged_reader(const std::vector<record_handler>& handlers)
      : handlers_(handlers), states_(handlers.size()) {}

  ~merged_reader() {
    {
      const platform::mutex_lock lock(mutex_);
      stopping_ = true;
    }
    changed_.notify_all();
    for (std::thread& each : threads_) each.join();
  }

  void start(const record_source& source, const subscription& request,
             const context_options& context) {
    threads_.emplace_back(
        [&, index = threads_.size()] { read_source(index, source, request, context); });
  }

  // Returns when all sources have ended. The result is true if none of them failed.
  bool merge() {
    for (bool has_paused = false;;) {
      platform::mutex_lock lock(mutex_);
      if (const std::optional<step> next = next_step()) {
        // `piece` stays valid without the lock, since other threads only append to the deque.
        source_state& from = states_[next->index];
        source_piece& piece = from.pieces.front();
        lock.unlock();
        const bool finished = pass_on(piece, next->until_ns, from, handlers_[next->index]);
        lock.lock();
        has_paused = false;
        if (!finished) continue;
        from.memory -= piece.memory();
        from.pieces.pop_front();
        changed_.notify_all();
      } else if (std::ranges::all_of(states_, &source_state::is_finished)) {
        return std::ranges::count(states_, phase::failed, &source_state::now) == 0;
      } else if (std::exchange(has_paused, !has_paused)) {
        changed_.wait_for(lock, 50ms);
      } else {
        lock.unlock();
        handlers_.front().on_pause();
        platform::check_output();
      }
    }
  }

 private:
  using phase = source_state::phase;
  using kind = source_piece::kind;

  // What to deliver next: the first piece of source `index`, up to the time `until_ns`.
  struct step {
    std::size_t index;
    std::int64_t until_ns;
  };

  // On the caller's thread -----------------------------------------------------------------------

  static std::int64_t next_time(const source_piece& piece) {
    return decode(*entries(std::string_view(piece.bytes).substr(piece.passed_on))).header.time_ns;
  }

  std::optional<step> next_step() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    std::vector<std::pair<std::int64_t, std::size_t>> times;
    for (std::size_t i = 0; i < states_.size(); ++i) {
      if (states_[i].pieces.empty()) continue;
      if (states_[i].pieces.front().holds != kind::records) return step{i, 0};
      times.emplace_back(next_time(states_[i].pieces.front()), i);
    }
    if (times.empty()) return std::nullopt;
    std::ranges::sort(times);
    const source_state& oldest = states_[times[0].second];
    const auto is_awaited = [&](const source_state& other) { return waits_for(oldest, other); };
    if (std::ranges::any_of(states_, is_awaited)) return std::nullopt;
    return step{times[0].second, times.size() > 1 ? times[1].first : INT64_MAX};
  }

  // Whether `other` may still give a record that is older than the next one of `ready`.
  [[nodiscard]] bool waits_for(const source_state& ready, const source_state& other) const {
    if (!other.pieces.empty() || other.has_ended()) return false;
    const steady_clock::time_point now = steady_clock::now();
    if (other.now == phase::connecting) return now < started_ + longest_wait_for_answer;
    return other.now == phase::earlier_records ||
           (ready.memory < most_buffered && now < ready.pieces.front().arrived + merge_delay);
  }

  // Returns true if nothing is left of the piece.
  static bool pass_on(source_piece& piece, std::int64_t until_ns, source_state& from,
                      const record_handler& to) {
    if (piece.holds == kind::note) to.on_note(piece.bytes);
    if (piece.holds == kind::separator) from.separator_due = true;
    if (piece.holds != kind::records) return true;

    if (std::exchange(from.separator_due, false)) to.on_separator();
    const std::string_view waiting = std::string_view(piece.bytes).substr(piece.passed_on);
    entries rest(waiting);
    while (!rest.empty() && decode(*rest).header.time_ns <= until_ns) ++rest;
    const std::string_view due = waiting.substr(0, waiting.size() - rest.rest().size());
    to.on_records(piece.queue_identity, due);
    piece.passed_on += due.size();
    return rest.empty();
  }

  // On a source's thread -------------------------------------------------------------------------

  void read_source(std::size_t index, const record_source& source, subscription request,
                   const context_options& context) try {
    const bool follow = std::exchange(request.follow, false);
    request.ordered = true;
    read_earlier(index, source, request, context, follow);
    request.follow = true;
    if (follow) read_new(index, source, request, context);
    advance(index, phase::ended);
  } catch (const platform::output_closed&) {
    advance(index, phase::ended);  // the caller's thread notices that too
  } catch (const std::exception& failure) {
    push(index, {kind::note, 0, failure.what()});
    advance(index, phase::failed);
  }

  // Reads the existing records in a separate request, so that the merge knows where they end.
  void read_earlier(std::size_t index, const record_source& source, subscription& request,
                    const context_options& context, bool follow) try {
    read_once(index, source, request, context);
    // If the source has had no record yet, the next request must get all that arrive meanwhile.
    if (request.after.empty()) request.last = subscription::all;
  } catch (const error&) {
    if (!follow) throw;  // otherwise read_new() meets the same problem, and waits if that can help
  }

  void read_new(std::size_t index, const record_source& source, subscription& request,
                const context_options& context) {
    advance(index, phase::new_records);
    for (bool reported = false;;) {
      try {
        return read_once(index, source, request, context);
      } catch (const unreachable& why) {
        if (absl::GetCurrentTimeNanos() > request.wanted.until_ns.value_or(INT64_MAX)) throw;
        if (!std::exchange(reported, true)) {
          push(index, {kind::note, 0, why.what() + std::string("; waiting for it")});
        }
      }
      std::this_thread::sleep_for(retry_delay);
    }
  }

  void read_once(std::size_t index, const record_source& source, subscription& request,
                 const context_options& context) {
    const auto check_stop = [this] {
      const platform::mutex_lock lock(mutex_);
      if (stopping_) throw stop_reading();
    };
    const auto on_records = [&](std::uint64_t queue, std::string_view plain) {
      check_stop();
      if (!entries(plain).empty()) push(index, {kind::records, queue, std::string(plain)});
    };
    check_stop();
    read_with_context(source, request, context,
                      {.on_records = on_records,
                       .on_pause = check_stop,
                       .on_note =
                           [&](const std::string& note) {
                             push(index, {kind::note, 0, note});
                           },
                       .on_separator = [&] { push(index, {kind::separator}); },
                       .on_answer = [&] { advance(index, phase::earlier_records); }});
  }

  void advance(std::size_t index, phase reached) {
    const platform::mutex_lock lock(mutex_);
    states_[index].now = std::max(states_[index].now, reached);
    changed_.notify_all();
  }

  void push(std::size_t index, source_piece piece) {
    platform::mutex_lock lock(mutex_);
    source_state& into = states_[index];
    while (into.memory >= most_buffered && !stopping_) changed_.wait(lock);
    into.memory += piece.memory();
    into.pieces.push_back(std::move(piece));
    changed_.notify_all();
  }

  const std::vector<record_handler>& handlers_;
  const steady_clock::time_point started_ = steady_clock::now();
  std::vector<std::thread> threads_;

  mutable platform::mutex mutex_;
  std::condition_variable changed_;
  std::vector<source_state> states_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace

bool read_merged(const std::vector<record_source>& sources, const subscription& request,
                 const context_options& context, const std::vector<record_handler>& handlers) {
  merged_reader reader(handlers);
  for (const record_source& each : sources) reader.start(each, request, context);
  return reader.merge();
}

}  // namespace logchute
