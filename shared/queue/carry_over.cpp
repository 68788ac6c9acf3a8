// Copies the records of a deleted queue, whose reader has gone, to the queue that replaces it.
#include "shared/queue/carry_over.h"

#include <thread>

#include "shared/queue/drain.h"
#include "shared/queue/observer.h"

namespace logchute {
namespace {

// Whether the deleted queue has no reader any more. The usual test is the reader's file lock, but a
// deleted file cannot be opened to test it. So this uses the headers of the two queues.
bool reader_is_gone(const mapped_queue& deleted, const mapped_queue& current) {
  using state = platform::robust_lock::state;
  const std::uint32_t reader = deleted.header().reader_pid.load();
  const state watcher = deleted.watcher();
  if (reader == 0 || watcher == state::abandoned) return true;
  if (watcher == state::held) return false;
  // If the deleted queue's reader were alive, it would be the new queue's reader too. So a
  // different pid in the new queue means that the old reader has gone.
  const std::uint32_t successor = current.header().reader_pid.load();
  return successor != 0 && successor != reader;
}

void copy_records(const mapped_queue& deleted, appender& into) {
  const wait_policy policy{queue_options{}};
  drain source(deleted, drain::without_lock{});
  byte_buffer copy;
  // Scan the deleted queue twice. If it was full, it had no room for the record that says how many
  // records were lost. The first scan makes room for that record, and the second scan reads it.
  for (int rounds = 0; rounds < 2; rounds += source.caught_up() ? 1 : 0) {
    const std::optional<batch> next = source.take();
    if (!next) continue;
    copy.clear();
    copy_out(deleted, *next, copy);
    for (const entry record : entries(copy.view())) {
      if (record.header.kind == entry_kind::loss) {
        into.count_refusals(load<loss_body>(record.body.data()).count);
      } else {
        const auto flags =
            static_cast<std::uint8_t>(record.header.flags & ~entry_flag::ticket_was_read);
        into.append({record.header.kind, flags}, policy, {&record.body, 1});
        source.release_below(record.seq() + 1);
      }
    }
    source.release(*next);
  }
}

}  // namespace

void carry_over(const mapped_queue& deleted, const mapped_queue& current, appender& into,
                std::chrono::nanoseconds timeout) {
  using namespace std::chrono_literals;
  const auto give_up = std::chrono::steady_clock::now() + timeout;
  while (reader_is_gone(deleted, current) && has_waiting(deleted)) {
    if (const platform::robust_lock lock(deleted.header().carry_lock); lock.acquired()) {
      return copy_records(deleted, into);
    }
    if (std::chrono::steady_clock::now() >= give_up) return;
    std::this_thread::sleep_for(1ms);
  }
}

}  // namespace logchute
