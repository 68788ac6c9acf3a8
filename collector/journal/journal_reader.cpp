#include "collector/journal/journal_reader.h"

namespace logchute {
namespace {

void drop_front(journal_run& run, const journal_position& position) {
  const record_batch& all = *run.records;
  entries rest(all.bytes.view());
  for (; !rest.empty() && run.start.records_until(position) != 0; ++rest) {
    run.start.ordinal += ordinals_of(decode(*rest));
  }
  auto kept = new_batch(all.queue_identity, first_seq_in(rest.rest(), all.next_seq), all.next_seq);
  kept->bytes.append(rest.rest());
  run.records = std::move(kept);
}

}  // namespace

// Returns the next chunk of the open file, if that chunk starts exactly at position_.
std::optional<chunk> journal_reader::follow() {
  if (!file_) return {};
  if (offset_ >= file_->size()) file_->refresh();
  auto found = file_->at(offset_);
  return found && found->start() == position_ ? found : std::nullopt;
}

// Searches the journal's files for the first chunk that ends after position_.
std::optional<chunk> journal_reader::locate() {
  file_.reset();
  const journal_files files(folder_);
  if (files.segments.empty()) return {};
  const journal_position& oldest = files.segments.front().start;
  if (position_.journal != oldest.journal) position_ = {oldest.journal};
  trimmed_ = position_ < oldest;

  // Returns the file's first chunk that ends after position_, searching from offset `from`. If
  // there is none, it moves `from` past the file's chunks.
  const auto search = [&](std::shared_ptr<chunk_file> file,
                          std::uint64_t& from) -> std::optional<chunk> {
    const auto ends_later = [&](const chunk& each) { return each.end() > position_; };
    const auto last = file ? file->last_in(from, file->size()) : std::nullopt;
    if (!last) return {};
    if (!ends_later(*last)) {
      from = last->end_offset();
      return {};
    }
    const auto first = file->bisect(from, last->offset, ends_later).after;
    file_ = std::move(file);
    return first ? first : last;
  };
  auto each = std::ranges::upper_bound(files.segments, position_, {}, &segment::start);
  for (each -= trimmed_ ? 0 : 1; each != files.segments.end(); ++each) {
    const auto file = each->open();
    trimmed_ |= !file;
    if (passed_.segment_start != each->start) passed_ = {each->start};
    if (auto found = search(file, passed_.offset)) return found;
  }
  std::uint64_t from = 0;
  return search(files.draft, from);
}

std::optional<reached_chunk> journal_reader::peek() {
  std::optional<chunk> found = follow();
  if (!found) found = locate();
  // A folder listing may miss a new segment file and still show a later one. So on a gap, retry.
  if (found && found->ordinal > position_.ordinal) found = locate();
  if (!found) return {};
  return reached_chunk{file_, *found, position_, trimmed_};
}

void journal_reader::pass(const chunk& reached) {
  position_ = reached.end();
  offset_ = reached.end_offset();
  trimmed_ = false;
}

std::optional<journal_run> journal_reader::next() {
  const std::optional<reached_chunk> reached = peek();
  if (!reached) return {};
  journal_run run = reached->to_run({reached->file->read(reached->found)});
  pass(reached->found);
  return run;
}

journal_run reached_chunk::to_run(chunk_records read) const {
  journal_run run{std::move(read), from.records_until(found.start()),
                  trimmed ? left_journal : damaged_in_journal, found.start(), found.end()};
  if (!run.records) {
    run.lost += std::max(from, run.start).records_until(run.end);
    run.records = new_batch(found.queue, found.next_seq, found.next_seq);
  }
  if (run.records->empty()) {
    run.start = run.end;
  } else if (run.start < from) {
    drop_front(run, from);
  }
  return run;
}

}  // namespace logchute
