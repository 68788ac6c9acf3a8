#include "sink/notices.h"

#include <algorithm>

#include "shared/queue/observer.h"
#include "shared/util/errno_keeper.h"

namespace logchute::detail {

void notify(const notice_callback& callback, const std::string& text) {
  if (callback) {
    callback(text);
  } else {
    platform::print_error("logchute: " + text + '\n');
  }
}

LOGCHUTE_NEVER_INLINE void notices::note_refusal(const mapped_queue& queue) {
  if (refused_.fetch_add(1, relaxed) != 0) return;
  const errno_keeper keeper;
  say(queue.name().label() + " has no room, so records are being refused and counted; " +
      (queue.has_reader() ? "see why with `logchute stat" : "start `logchute collect") +
      queue.name().option() + '`');
}

LOGCHUTE_NEVER_INLINE void notices::note_stranded_record(const queue_connection& to) {
  if (refused_.fetch_add(1, relaxed) != 0) return;
  const errno_keeper keeper;
  check(to);
}

void notices::check_left_behind(const queue_connection& to) const {
  const mapped_queue& latest = to.latest().queue;
  const auto is_in_doubt = [&](const mapped_queue* each) {
    return each != &latest && !each->is_watched() && each->header().reader_pid.load() != 0 &&
           has_waiting(*each);
  };
  if (std::ranges::none_of(to.queues(), is_in_doubt) || latest.has_reader()) return;
  say(latest.name().label() + " was deleted with records in it; they are lost unless the " +
      "collector that was reading it is still running");
}

void notices::check(const queue_connection& to) {
  const mapped_queue& queue = to.latest().queue;
  const std::uint32_t reader = queue.header().reader_pid.load();
  if (const std::string failure = to.failure();
      !failure.empty() && !queue.is_watched() && !told_of_deletion_.exchange(true)) {
    say(queue.name().label() + " is no longer at its path, and a new one cannot be opened (" +
        failure + "); if it was deleted, no collector that starts now will get these records");
  }
  // Only a collector later than release 0.2.0 sets watching_pid. Such a collector sets watching_pid
  // before reader_pid, and clears watching_pid after reader_pid. So if the two differ, and a second
  // load shows that reader_pid has not changed, the collector is too old.
  if (reader != 0 && reader != queue.header().watching_pid.load() &&
      reader == queue.header().reader_pid.load() && queue.has_reader() &&
      !told_of_old_collector_.exchange(true)) {
    say("the collector of " + queue.name().label() + " is too old for this program, and will " +
        "report its records as lost; upgrade the collector");
  }
}

void notices::say_that_records_wait(const mapped_queue& queue) const {
  static std::atomic<std::uint64_t> mentioned = 0;
  if (mentioned.exchange(queue.identity()) == queue.identity()) return;
  say("records wait in " + queue.name().label() + " and no collector is running; take them with " +
      "`logchute collect" + queue.name().option() + '`');
}

}  // namespace logchute::detail
