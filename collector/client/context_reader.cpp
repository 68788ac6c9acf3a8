// A source cannot give the records around a match, so the reader alternates between two requests:
//
// 1. It lets the source search for the next match, which is fast.
// 2. It reads all records from a little before that match, through a context_window. When matches
//    become rare, it goes back to step 1.
//
// When following, every new record goes through the window, since the collector may not keep it
// long enough to be read twice.
#include "collector/client/context_reader.h"

namespace logchute {
namespace {

// How many records before a match are searched for context from the same thread or process.
constexpr std::uint64_t scope_lookback = 1'000'000;
// Reading this many records costs about as much as starting a new search.
constexpr std::uint64_t worth_a_search = 20'000;

class context_reader {
 public:
  context_reader(const record_source& source, subscription& request, const context_options& options,
                 const record_handler& to)
      : source_(source),
        request_(request),
        asked_(request),
        options_(options),
        to_(to),
        window_(options, request.wanted, to) {}

  // Restores the caller's request, except for its cursor. The reader works on that request and not
  // on a copy, so that the caller always sees the latest cursor.
  ~context_reader() {
    request_.wanted = std::move(asked_.wanted);
    request_.last = asked_.last;
    request_.follow = asked_.follow;
  }

  void run() {
    request_.ordered = true;
    bool has_more = !asked_.after.empty() || find_match();
    if (has_more || asked_.follow)
      look_back(asked_.after.empty() ? mode::only_context : mode::printed);
    while (has_more && !read_all(false)) {
      has_more = find_match();
      if (has_more || asked_.follow) look_back(mode::only_context);
    }
    if (asked_.follow) read_all(true);
  }

 private:
  using mode = context_window::mode;
  // Thrown to end one request. The caller's handler throws a plain stop_reading to end them all.
  struct stop_request : stop_reading {};

  // Moves the cursor to just before the first match, or to the end if there is none.
  bool find_match() try {
    request_.wanted = asked_.wanted;
    request_.follow = false;
    return !read([&](std::uint64_t queue, const entry& each) {
      if (decode(each).lost != 0) return to_.on_records(queue, each.bytes());
      stop_before(queue, each.seq());
    });
  } catch (const no_such_queue&) {
    if (!asked_.follow) throw;
    has_no_queue_ = true;
    return false;
  }

  // Fills the window with the records before the cursor.
  void look_back(mode how) {
    window_.skip();
    if (request_.after.empty()) return;
    const position start = request_.after.positions().back();
    subscription earlier{.after = request_.after, .follow = false, .ordered = true};
    move_cursor(earlier.after, start.queue_identity,
                start.least() - std::min(lookback(), start.least() - 1));
    const auto add = [&](std::uint64_t queue, std::string_view plain_entries) {
      for (const entry each : entries(plain_entries)) {
        if (queue != start.queue_identity) return;
        if (each.seq() >= start.least()) throw stop_reading();
        window_.add(queue, each, how);
        if (each.seq() + 1 == start.least() && decode(each).lost == 0) throw stop_reading();
      }
    };
    try {
      source_.read(earlier, {add, to_.on_pause, [](const std::string&) {}});
    } catch (const error&) {
      return;  // the next request reports whatever is wrong with the source
    }
  }

  // Passes every record through the context window. Returns false if it stopped early, because
  // matches have become so rare that a search would be faster.
  bool read_all(bool follow) try {
    request_.wanted = {.until_ns = follow ? asked_.wanted.until_ns : std::nullopt};
    // If the queue does not exist yet, the source starts at its first record anyway. Asking for all
    // records would also get those of earlier queues, from the journal.
    request_.last = has_no_queue_ ? asked_.replay_count() : subscription::all;
    request_.follow = follow;
    const bool may_stop = !follow && options_.within == context_options::scope::all;
    std::uint64_t count = 0;
    return read([&](std::uint64_t queue, const entry& each) {
      const bool is_quiet =
          std::min(++count, window_.records_since_match()) > lookback() + worth_a_search;
      if (may_stop && is_quiet && decode(each).lost == 0) stop_before(queue, each.seq());
      window_.add(queue, each, mode::print);
    });
  } catch (const no_such_queue&) {
    if (!asked_.follow) throw;
    return true;
  }

  // Returns false if visit() stopped the reading.
  bool read(function_ref<void(std::uint64_t, const entry&)> visit) try {
    record_handler handler = to_;
    handler.on_records = [&](std::uint64_t queue, std::string_view plain_entries) {
      for (const entry each : entries(plain_entries)) visit(queue, each);
    };
    // Several requests may give the same note for the user, so pass it on only when it changes.
    handler.on_note = [&](const std::string& note) {
      if (std::exchange(last_note_, note) != note) to_.on_note(note);
    };
    source_.read(request_, handler);
    return true;
  } catch (const stop_request&) {
    return false;
  }

  [[noreturn]] void stop_before(std::uint64_t queue, std::uint64_t seq) {
    move_cursor(request_.after, queue, seq);
    throw stop_request();
  }

  static void move_cursor(cursor& moved, std::uint64_t queue, std::uint64_t seq) {
    moved.advance(position::at(queue, seq));
    for (const priority rank : priorities) moved.move_back(queue, rank, seq);
  }

  // How many records to read before the start. That is more than the `before` lines of context,
  // since an earlier match decides which of those lines have been printed already.
  [[nodiscard]] std::uint64_t lookback() const {
    const std::uint64_t around = options_.before + options_.after;
    return options_.within == context_options::scope::all ? around
                                                          : std::max(around, scope_lookback);
  }

  const record_source& source_;
  subscription& request_;
  subscription asked_;
  const context_options& options_;
  const record_handler& to_;
  context_window window_;
  std::string last_note_;
  bool has_no_queue_ = false;
};

}  // namespace

void read_with_context(const record_source& source, subscription& request,
                       const context_options& options, const record_handler& to) {
  if (!options.wanted()) return source.read(request, to);
  context_reader(source, request, options, to).run();
}

}  // namespace logchute
