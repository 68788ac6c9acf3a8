#include "collector/journal/journal_index.h"

namespace logchute {

journal_index::journal_index(const std::string& folder) : files_(folder) {
  for (std::size_t file = 0; file <= files_.segments.size(); ++file) add_ranges(file);
}

void journal_index::add_ranges(std::size_t file) {
  const auto opened = open({.file = file});
  if (!opened) return;
  // The draft (the file of the newest records) may repeat a segment's records. Skip the repeats.
  const journal_position known = end();
  const auto first = std::ssize(ranges_);
  for (auto last = opened->last_in(0, opened->size()); last && last->end() > known;
       last = opened->last_in(0, last->range_offset)) {
    ranges_.push_back({*last, file});
  }
  std::reverse(ranges_.begin() + first, ranges_.end());
}

journal_position journal_index::start() const {
  return files_.segments.empty() ? journal_position() : files_.segments.front().start;
}

journal_position journal_index::end() const {
  return ranges_.empty() ? start() : ranges_.back().last.end();
}

std::shared_ptr<chunk_file> journal_index::open(const chunk_range& which) const {
  return which.file < files_.segments.size() ? files_.segments[which.file].open() : files_.draft;
}

journal_position journal_index::first_where(const chunk_range& within,
                                            const chunk_file::condition& holds) const {
  const chunk& last = within.last;
  const auto file = open(within);
  const auto before =
      file ? file->bisect(last.range_offset, last.offset + 1, holds).before : std::nullopt;
  return before ? before->end() : last.range_start();
}

const journal_index::chunk_range* journal_index::last_of(std::uint64_t queue) const {
  const auto found = std::find_if(ranges_.rbegin(), ranges_.rend(), [&](const chunk_range& each) {
    return each.last.queue == queue;
  });
  return found == ranges_.rend() ? nullptr : &*found;
}

std::optional<journal_position> journal_index::place_of(std::uint64_t queue,
                                                        std::uint64_t seq) const {
  const auto goes_past = [&](const chunk& each) { return each.next_seq > seq; };
  for (const chunk_range& each : ranges_) {
    if (each.last.queue == queue && goes_past(each.last)) return first_where(each, goes_past);
  }
  return {};
}

std::optional<journal_position> journal_index::place_of_newest(std::uint64_t seq) const {
  const auto goes_past = [&](const chunk& each) { return each.next_seq > seq; };
  for (auto each = ranges_.rbegin(); each != ranges_.rend(); ++each) {
    if (each->last.range_seq <= seq && goes_past(each->last)) return first_where(*each, goes_past);
  }
  return {};
}

}  // namespace logchute
