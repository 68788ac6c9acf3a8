#include "collector/journal/journal_writer.h"

#include <random>

#include "logchute/detail/crash_point.h"

namespace logchute {
namespace {

constexpr std::uint64_t smallest_segment = 64 * KiB;
// The system may already have put a draft file of this age on the disk. A power cut must not lose
// its records, so the segment that gets them is synced before the draft is replaced.
constexpr std::chrono::seconds settled_draft{5};

// The disk space to leave free, if the journal exists only for forwarders (which send its records
// to log servers). The space is for the forwarders' progress files and for other programs.
std::uint64_t headroom_on(const disk_space& disk) { return std::min(disk.capacity / 4, 64 * MiB); }

}  // namespace

journal_writer::size_limits journal_writer::limits_for(const journal_options& options) {
  const bool is_small = std::min(options.limit, disk_space(options.path).capacity) < 64 * MiB;
  return is_small ? size_limits{256 * KiB, 64 * KiB, 512 * KiB}
                  : size_limits{2 * MiB, MiB, 2 * MiB};
}

// Files ------------------------------------------------------------------------------------------

journal_writer::open_file::open_file(std::string path)
    : path_(std::move(path)), file_(path_), state_(file_.state()) {}

void journal_writer::open_file::append(chunk_header header, byte_buffer& bytes,
                                       std::uint64_t journal) {
  const bool goes_on = last_ && last_->generation == header.generation &&
                       last_->next_ordinal == header.ordinal && last_->queue == header.queue &&
                       last_->next_seq == header.first_seq;
  header.range_offset = goes_on ? last_->range_offset : size();
  header.range_ordinal = goes_on ? last_->range_ordinal : header.ordinal;
  header.range_seq = goes_on ? last_->range_seq : header.first_seq;
  header.range_summary = header.summary;
  if (goes_on) header.range_summary.add(last_->range_summary);
  header.frame = load<std::uint64_t>(chunk_header::signature.data());
  header.checksum = checksum_of(header, journal, size());

  store(bytes.room(0) - bytes.size(), header);
  file_.append(bytes.view());
  state_.size += bytes.size();
  last_ = header;
}

bool journal_writer::open_file::in_place() const {
  const auto found = platform::inspect(path_);
  return found && found->id == state_.id && found->size == size();
}

bool journal_writer::in_place() const {
  return (!newest_ || newest_->in_place()) && (!draft_ || draft_->in_place());
}

// Creates an empty file, replacing any of that name. A reader of the old file can continue.
journal_writer::open_file journal_writer::start_file(const std::string& path) const {
  const std::string temporary = path_in_journal(options_.path, "journal.new");
  platform::remove_file(temporary);
  static_cast<void>(platform::output_file(temporary));
  platform::rename_file(temporary, path);
  LOGCHUTE_CRASH_POINT("journal.file_started");
  return open_file(path);
}

// Recovery ---------------------------------------------------------------------------------------

journal_writer::journal_writer(journal_options options, const journal_position& known_end,
                               std::function<void()> on_progress, const journal_progress* readers)
    : options_(std::move(options)), on_progress_(std::move(on_progress)), readers_(readers) {
  const journal_files files(options_.path);
  recover_segments(files.segments);
  // A write can fail for lack of room although the disk shows some, as under a quota.
  const bool failed = readers_ != nullptr && readers_->now().failing;
  if (failed && segments_size_ != 0 && (over_limit(0) || oldest_is_sent())) drop_oldest(state_.end);
  if (files.draft) recover_draft(*files.draft, journal_position(state_.end));
  if (files.segments.empty() || known_end.journal == state_.end.journal) {
    state_.end = std::max(state_.end, known_end);
  }
  if (std::random_device entropy; state_.end.journal == 0) {
    state_.end.journal = std::uniform_int_distribution<std::uint64_t>(1)(entropy);
  }
  trim(0);
  drop_sent(0, state_.end);
  start_draft();
}

void journal_writer::recover_segments(const std::vector<segment>& found) {
  for (const segment& each : found) {
    segments_.push_back({each, platform::inspect(each.path).value_or(platform::file_state{}).size});
    segments_size_ += segments_.back().size;
  }
  if (found.empty()) return;
  state_.end = found.back().start;
  const auto file = found.back().open();
  if (!file) return;
  const auto last = file->last_in(0, file->size());
  if (last) note_end(*last);
  if ((last ? last->end_offset() : 0) == file->size()) newest_.emplace(found.back().path);
}

// Moves the records of the draft file into a segment. Damaged chunks leave a gap in the positions,
// which readers count as lost records.
void journal_writer::recover_draft(const chunk_file& draft, const journal_position& sealed) {
  bool any = false;
  for (auto each = draft.first_in(0, draft.size()); each;
       each = draft.first_in(each->end_offset(), draft.size())) {
    if (each->start() < sealed) continue;
    const record_batch_ptr records = draft.read_unformatted(*each);
    const record_span more = records ? record_span::of(*records, each->first_seq) : record_span{};
    if (!records || each->start() != state_.end || !unsealed_.is_followed_by(more)) seal();
    any = any || !more.empty();
    // End a segment's chunk only where one of the draft's chunks ends. If this recovery is
    // interrupted, the next one skips each draft chunk whose start is already in a segment.
    if (unsealed_.size() >= limits_.chunk) seal();
    gather(more, each->start(), SIZE_MAX);
    note_end(*each);
  }
  seal();
  if (any) sync();
}

void journal_writer::note_end(const chunk_header& last) {
  const journal_position end{state_.end.journal, last.generation, last.next_ordinal};
  if (end < state_.end) return;
  state_.end = end;
  state_.last_queue = last.queue;
  state_.next_seq = last.next_seq;
}

// Writing ----------------------------------------------------------------------------------------

void journal_writer::add(const record_span& more) {
  // A chunk may be 1.5 times the usual size. Most bursts then fit in one chunk, and leave no short
  // remainder for the draft file.
  const std::size_t largest_chunk = limits_.chunk * 3 / 2;
  if (!generation_begun_) {
    // Each writer starts a new generation of positions. Sync its first chunk before readers see it,
    // or a power cut could lose the chunk, and the generation number would be used twice.
    ++state_.end.generation;
    gather(more, state_.end, largest_chunk);
    seal();
    sync();
    generation_begun_ = true;
    return;
  }
  if (!unsealed_.is_followed_by(more)) seal();
  const record_span newest = gather(more, state_.end, largest_chunk);
  undrafted_.push_back(newest);
}

void journal_writer::commit() {
  if (unsealed_.size() >= limits_.chunk ||
      unsealed_.size() - drafted_size_ >= limits_.skips_draft) {
    seal();
  }
  if (draft_is_sealed_) start_draft();
  if (unsealed_.size() != drafted_size_) {
    if (drafted_size_ == 0) drafted_since_ = std::chrono::steady_clock::now();
    add_to_draft(undrafted_);
    drafted_size_ = unsealed_.size();
  }
  undrafted_.clear();
  if (draft_->size() >= limits_.draft_file) {
    seal();
    start_draft();
  }
  state_.bytes = segments_size_ + draft_->size();
  if (encoded_.capacity() > 4 * MiB) encoded_ = {};
}

void journal_writer::append_end_chunk() {
  record_span end{state_.last_queue, state_.next_seq, state_.next_seq};
  if (state_.last_queue != 0) add_to_draft({&end, 1});
}

// Adds the records to unsealed_, which is written to a segment whenever it reaches `limit`. `at` is
// the position of the first record. Returns the part of `more` that is not in a segment yet.
record_span journal_writer::gather(record_span more, journal_position at, std::size_t limit) {
  record_span newest = more;
  while (!more.empty()) {
    if (unsealed_.empty()) unsealed_at_ = at;
    unsealed_.take(more, limit, on_progress_);
    at.ordinal = unsealed_at_.ordinal + unsealed_.ordinals();
    if (more.empty() && !unsealed_.holds_large_record()) break;
    seal();
    newest = more;
  }
  return newest;
}

chunk_header journal_writer::encode(chunk_builder& records, const journal_position& at) {
  const std::uint64_t ordinals = records.ordinals();
  encoded_.clear();
  encoded_.append(bytes_of(chunk_header{}));
  chunk_header header = records.encode(encoded_, on_progress_);
  header.generation = at.generation;
  header.ordinal = at.ordinal;
  header.next_ordinal = at.ordinal + ordinals;
  return header;
}

void journal_writer::add_to_draft(std::span<record_span> more) {
  for (record_span& each : more) drafting_.take(each, SIZE_MAX);
  const chunk_header header = encode(drafting_, state_.end);
  draft_->append(header, encoded_, state_.end.journal);
  LOGCHUTE_CRASH_POINT("journal.drafted");
  note_end(header);
}

void journal_writer::start_draft() {
  draft_is_sealed_ = false;
  draft_.reset();
  draft_.emplace(start_file(path_in_journal(options_.path, draft_name)));
  append_end_chunk();
  state_.bytes = segments_size_ + draft_->size();
}

void journal_writer::seal() {
  if (unsealed_.empty()) return;
  const bool is_large = unsealed_.holds_large_record();
  const bool was_drafted = std::exchange(drafted_size_, 0) != 0;
  draft_is_sealed_ |= was_drafted;
  undrafted_.clear();
  const chunk_header header = encode(unsealed_, unsealed_at_);
  if (is_large && header.next_seq - header.first_seq == 1) check_disk_could_hold(encoded_.size());
  if (!newest_ || newest_->size() >= segment_size()) start_segment(unsealed_at_);
  trim(encoded_.size());
  drop_sent(encoded_.size(), unsealed_at_);
  newest_->append(header, encoded_, unsealed_at_.journal);
  LOGCHUTE_CRASH_POINT("journal.sealed");
  segments_.back().size += encoded_.size();
  segments_size_ += encoded_.size();
  note_end(header);
  if (was_drafted && std::chrono::steady_clock::now() - drafted_since_ > settled_draft) sync();
}

void journal_writer::start_segment(const journal_position& at) {
  const segment next = segment::starting_at(options_.path, at);
  if (!segments_.empty() && segments_.back().start == at) {  // it has no whole chunk
    segments_size_ -= segments_.back().size;
    segments_.pop_back();
  }
  newest_.reset();
  newest_.emplace(start_file(next.path));
  segments_.push_back({next, 0});
}

// Only whole segments are deleted, so a segment must be a small part of the journal's capacity.
std::uint64_t journal_writer::segment_size() const {
  std::uint64_t most = options_.limit;
  if (only_for_forwarders()) {
    most = std::min(most, segments_size_ + disk_space(options_.path).available);
  }
  return std::clamp<std::uint64_t>(most / 32, smallest_segment, GiB);
}

void journal_writer::sync() {
  if (newest_) newest_->sync();
  platform::sync_folder(options_.path);
}

// Making room ------------------------------------------------------------------------------------

bool journal_writer::only_for_forwarders() const {
  return readers_ != nullptr && readers_->only_for_forwarders();
}

bool journal_writer::over_limit(std::uint64_t coming) const {
  const std::uint64_t room_for_draft = limits_.draft_file + 2 * limits_.skips_draft;
  return segments_size_ + coming + room_for_draft > options_.limit;
}

bool journal_writer::oldest_is_sent() const {
  if (!only_for_forwarders()) return false;
  const auto file = segments_.front().open();
  const auto last = file ? file->last_in(0, file->size()) : std::nullopt;
  return !last || readers_->may_drop_before(last->end());
}

// Throws if `size` bytes could never fit, since waiting for room would then block all forwarding.
void journal_writer::check_disk_could_hold(std::uint64_t size) const {
  if (!only_for_forwarders()) return;
  if (const disk_space disk(options_.path); size > disk.capacity - headroom_on(disk)) {
    throw larger_than_disk("it was too large for the disk that holds the journal");
  }
}

// The newest segment stays, even if one record has made it larger than the limit.
void journal_writer::trim(std::uint64_t coming) {
  while (segments_.size() > 1 && over_limit(coming)) drop_oldest(state_.end);
  if (!segments_.empty()) state_.start = segments_.front().start;
}

void journal_writer::free_disk_space() {
  // append_end_chunk() stores the last record's number, which the deleted segments may have held.
  if (drop_sent(0, unsealed_.empty() ? state_.end : unsealed_at_)) append_end_chunk();
  state_.bytes = segments_size_ + draft_->size();
}

// Deletes forwarded segments until `coming` bytes fit on the disk. True if it deleted any.
bool journal_writer::drop_sent(std::uint64_t coming, const journal_position& unsealed) {
  if (!only_for_forwarders()) return false;
  // The free space is read only once, since some file systems show freed space late.
  const disk_space disk(options_.path);
  const std::uint64_t size_before = segments_size_;
  while (segments_size_ != 0 &&
         disk.available + (size_before - segments_size_) < coming + headroom_on(disk) &&
         oldest_is_sent()) {
    drop_oldest(unsealed);
  }
  return segments_size_ != size_before;
}

// Deletes the oldest segment. If it is the only one, first starts an empty segment at `unsealed`,
// the next chunk's position. That file's name preserves the journal's id and position.
void journal_writer::drop_oldest(const journal_position& unsealed) {
  if (segments_.size() == 1) start_segment(unsealed);
  if (segments_.size() > 1) {
    platform::remove_file(segments_.front().path);
    LOGCHUTE_CRASH_POINT("journal.trimmed");
    segments_size_ -= segments_.front().size;
    segments_.pop_front();
  }
  state_.start = segments_.front().start;
}

}  // namespace logchute
