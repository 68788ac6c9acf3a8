#include "collector/file/file_destination.h"

#include "collector/base/report.h"
#include "collector/pipeline/batch_join.h"

namespace logchute {

file_destination::file_destination(const file_options& options)
    : options_(options), files_(options), archive_(options), writer_(options, files_, archive_) {}

std::uint64_t file_destination::attach(const mapped_queue& queue, std::uint64_t first_seq) {
  const checkpoint_slot slot = checkpoint_slot::claim(queue.notes(), options_.path, {first_seq});
  const checkpoint at = slot.load().value_or(checkpoint{first_seq});
  positions_.set(queue, {slot, at});
  return at.first_untouched();
}

void file_destination::write(std::span<const record_batch_ptr> batches, const mapped_queue& queue,
                             const std::function<void()>& note_progress) {
  const std::shared_ptr<file_position> position = positions_.find(queue);
  if (!position) return;
  files_.note_progress = note_progress;
  archive_.start();  // poll() does this too, but is not called while writes fail
  if (options_.sync_every) next_sync_ = std::min(next_sync_, clock::now() + *options_.sync_every);
  const record_batch_ptr records = join_copies(batches);
  const bool again = records->first_seq < position->at.first_untouched();
  writer_.write(*records, *position);
  // These records were written before, but the checkpoint does not tell whether they were synced.
  if (again && options_.sync_every) files_.mark_unsynced(records->bytes.view());
  sync_if_due();
}

// A write costs at least two system calls for each file that it touches, and may cost a sync.
std::uint64_t file_destination::best_write_size() const {
  const bool always_syncs = options_.sync_every == clock::duration::zero();
  return files_.files_in_last_write() > 16 || always_syncs ? 12 * MiB : 0;
}

void file_destination::sync_if_due() {
  if (clock::now() < next_sync_) return;
  files_.sync();
  next_sync_ = clock::time_point::max();
}

file_destination::clock::time_point file_destination::poll() {
  // The archive deletes old files, so open() must not start it: a failed reload must delete none.
  archive_.start();
  sync_if_due();
  return std::min(next_sync_, files_.poll());
}

void file_destination::finish() {
  archive_.start();
  archive_.finish();
}

file_destination::~file_destination() {
  try {
    files_.sync();
  } catch (const error& failure) {
    report(failure.what());
  }
}

}  // namespace logchute
