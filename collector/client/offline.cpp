#include "collector/client/offline.h"

#include <absl/time/clock.h>

#include <thread>

#include "collector/platform/terminal.h"
#include "collector/query/count_records.h"
#include "collector/query/journal_source.h"
#include "collector/query/queue_source.h"
#include "collector/query/selection.h"

namespace logchute {
namespace {

// Gives `to` a loss notice numbered `gap_seq` if records are missing, and then the wanted records.
void pass_on(const read_step& step, std::uint64_t gap_seq, const interest& wanted,
             const stream_options& options, const record_handler& to) {
  const std::uint64_t queue = step.records->queue_identity;
  if (step.lost != 0) {
    byte_buffer notice;
    append_loss(notice, gap_seq, loss_now(step.lost), step.notice());
    to.on_records(queue, notice.view());
  }
  memory_meter meter;
  classified_batch classified(step.records, options, meter, step.offset);
  for (const entry_run& each : classified.select(wanted)) to.on_records(queue, each.bytes);
}

}  // namespace

void read_journal(const std::string& folder, subscription& request, const record_handler& to) {
  require_journal(folder);
  to.on_answer();
  interest wanted{filter(request.wanted), {}, request.part};
  const filter& matching = wanted.matching;
  const stream_options options{.queue_option = " --journal " + shell_word(folder)};
  journal_source source(folder, reading_threads::normal);
  record_reader reader(source, matching, read_request::of(request));
  if (const auto note = journal_shortfall(source.index(), request); !note.empty()) to.on_note(note);

  auto next_pause = std::chrono::steady_clock::now();
  while (request.follow || !source.past_index()) {
    // Records may still be on their way to the journal when --until passes.
    const bool last_look =
        !request.follow || absl::ToUnixNanos(absl::Now() - absl::Seconds(1)) > matching.until_ns();
    if (const auto next = reader.next()) {
      if (const record_batch_ptr& records = next->records) {
        wanted.after = request.after;
        pass_on(*next, records->first_seq, wanted, options, to);
        request.after.advance(position::at(records->queue_identity, records->next_seq));
      }
      // on_pause() writes the output. Limit its rate, since a step may give only one record.
      if (const auto now = std::chrono::steady_clock::now(); now >= next_pause) {
        to.on_pause();
        next_pause = now + std::chrono::milliseconds(20);
      }
      continue;
    }
    to.on_pause();
    if (last_look) break;
    platform::check_output();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  // Even if nothing was read, the next run must go on from here.
  if (const auto& all = source.index().ranges(); !all.empty()) {
    request.after.advance(position::at(all.back().last.queue, all.back().last.next_seq));
  }
}

void count_journal(const std::string& folder, const subscription& request, record_counter& into,
                   const record_handler& to) {
  require_journal(folder);
  const std::string note = journal_shortfall(journal_index(folder), request);
  if (!note.empty()) to.on_note(note);
  journal_source source(folder, reading_threads::normal);
  count_records(source, filter(request.wanted), into, to.on_pause);
}

void read_queue(const mapped_queue& queue, subscription& request, const record_handler& to) {
  const interest wanted{filter(request.wanted), request.after, request.part};
  const stream_options options{.queue_option = queue.name().option()};
  to.on_answer();
  queue_source source(queue);
  record_reader(source, wanted.matching, read_request::of(request))
      .read_all([&](const read_step& step) {
        pass_on(step, step.records->first_seq - step.lost, wanted, options, to);
        if (step.lost == 0) return;
        request.after.advance(position::at(queue.identity(), source.first_seq()));
      });
  // If the request wants all records and the queue was empty, a collector may still have records in
  // its journal. So the cursor must not move.
  if (source.next_seq() > source.first_seq() || request.replay_count() != subscription::all) {
    request.after.advance(position::at(queue.identity(), source.next_seq()));
  }
  to.on_pause();
}

}  // namespace logchute
