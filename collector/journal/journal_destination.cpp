#include "collector/journal/journal_destination.h"

#include <fmt/format.h>

#include "collector/base/report.h"
#include "collector/journal/journal_index.h"
#include "collector/records/gaps.h"

namespace logchute {
namespace {

loss_body loss_before_span(const record_span& records, std::uint64_t count) {
  if (first_seq_in(records.plain) <= first_seq_in(records.calls))
    return loss_before(records.plain, count);
  byte_buffer first;
  expander()(*entries(records.calls), {records.definitions}, first);
  return loss_before(first.view(), count);
}

}  // namespace

journal_destination::~journal_destination() {
  try {
    if (writer_ && writer_->in_place()) writer_->append_end_chunk();
  } catch (const error&) {  // NOLINT(bugprone-empty-catch): the end chunk is optional
  }
}

void journal_destination::open() {
  lock_folder();
  static_cast<void>(journal_index(options_.path));  // throws if the journal's format is too new
}

// Recovery runs here and not in open(). It changes files, and open() is also called by a reload
// that may then be refused. Besides, a full disk must not stop the other outputs from starting.
journal_destination::clock::time_point journal_destination::poll() try {
  if (!writer_) open_writer();
  // Other programs can fill the disk while nothing is logged.
  if (clock::now() >= next_disk_check_) {
    next_disk_check_ = clock::now() + std::chrono::seconds(1);
    if (progress_->only_for_forwarders() && writer_->in_place()) {
      writer_->free_disk_space();
      progress_->advance(writer_->state());
    }
  }
  return next_disk_check_;
} catch (...) {
  fail();
}

// Rethrows the current exception. If the disk is full, it adds advice for the user.
void journal_destination::fail() try {
  // Tell the forwarders about everything that was written: only records that they have sent can be
  // deleted to make room.
  if (writer_) {
    journal_progress::journal_state written = writer_->state();
    written.failing = true;
    progress_->advance(written);
  }
  writer_.reset();
  progress_->fail();
  throw;
} catch (const error& failure) {
  if (disk_space(options_.path).available >= MiB) throw;
  // Omit the file's name. It can differ at each attempt, and every changed text is reported again.
  std::string_view cause = failure.what();
  if (const std::size_t colon = cause.rfind(": "); colon != cause.npos)
    cause.remove_prefix(colon + 2);
  throw error(fmt::format(
      "cannot write to the journal {}: {}; make room on its disk, or {}", options_.path, cause,
      progress_->only_for_forwarders() ? "wait for the forwarders to send what it holds"
                                       : "lower --journal-size"));
}

void journal_destination::lock_folder() {
  const std::string lock_path = path_in_journal(options_.path, "journal.lock");
  if (lock_ && platform::identify(lock_path) == lock_->state().id) return;
  lock_.reset();
  platform::make_private_folder(options_.path);
  lock_.emplace(lock_path, "the journal " + options_.path +
                               " is already being written by a collector; give each its own");
}

void journal_destination::open_writer() {
  if (writer_ && writer_->in_place()) return;
  writer_.reset();
  lock_folder();
  const auto on_progress = [this] {
    if (note_progress_) note_progress_();
  };
  writer_ = std::make_unique<journal_writer>(options_, progress_->now().end, on_progress,
                                             progress_.get());
  progress_->advance(writer_->state());
}

std::uint64_t journal_destination::next_seq_on_disk(std::uint64_t queue,
                                                    std::uint64_t otherwise) const {
  const journal_index index(options_.path);
  const journal_index::chunk_range* newest = index.last_of(queue);
  return newest != nullptr ? newest->last.next_seq : otherwise;
}

std::uint64_t journal_destination::attach(const mapped_queue& queue, std::uint64_t first_seq) {
  queues_.set(queue, {first_seq});
  std::uint64_t next_seq = first_seq;
  try {
    next_seq = std::max(first_seq, next_seq_on_disk(queue.identity(), first_seq));
  } catch (const error&) {  // NOLINT(bugprone-empty-catch): write() looks again, and reports it
  }
  progress_->pass(queue.identity(), next_seq);
  return next_seq;
}

void journal_destination::write(std::span<const record_batch_ptr> batches,
                                const mapped_queue& queue,
                                const std::function<void()>& note_progress) {
  const std::shared_ptr<queue_state> from = queues_.find(queue);
  if (!from) return;
  // While the disk stays full, compressing the same record again must not count as progress.
  note_progress_ = progress_->now().failing ? nullptr : note_progress;

  // The writer knows the last sequence number even if the records were deleted to make room.
  const auto last_known = [&] {
    const bool known = writer_ && writer_->state().last_queue == queue.identity();
    return known ? writer_->state().next_seq : from->next_seq.value_or(from->first_seq);
  };
  try {
    open_writer();
    if (!from->next_seq) from->next_seq = next_seq_on_disk(queue.identity(), last_known());
    for (const record_batch_ptr& each : batches) append(*each, *from->next_seq);
    writer_->commit();
  } catch (...) {
    // Part of the batch may have been written, so the next attempt must look in the files.
    from->first_seq = last_known();
    from->next_seq.reset();
    fail();
  }
  progress_->advance(writer_->state());
  progress_->pass(queue.identity(), batches.back()->next_seq);
}

void journal_destination::append(const record_batch& records, std::uint64_t& next_seq) {
  const record_span rest = record_span::of(records, std::max(next_seq, records.first_seq));
  if (rest.empty()) return;

  const auto announce_loss = [&](std::uint64_t end_seq, std::string_view cause) {
    // The notice takes the last lost sequence number, so that a subscriber that resumes anywhere in
    // the gap still gets it.
    byte_buffer notice;
    append_loss(notice, end_seq - 1, loss_before_span(rest, end_seq - next_seq), cause);
    writer_->append({records.queue_identity, next_seq, end_seq, notice.view()});
    next_seq = end_seq;
  };
  if (next_seq < records.first_seq) {
    announce_loss(records.first_seq, "they left the queue while the journal was not being written");
  }
  try {
    writer_->add(rest);
  } catch (const journal_writer::larger_than_disk& failure) {
    report("the journal " + options_.path + " has lost a record: " + failure.what());
    announce_loss(records.next_seq, failure.what());
  }
  next_seq = records.next_seq;
}

}  // namespace logchute
