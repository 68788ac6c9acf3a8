// Joins two consecutive batches into one, which takes less memory while both wait.
#include "collector/pipeline/batch_join.h"

#include <algorithm>
#include <iterator>

namespace logchute {
namespace {

// Queue memory is freed one batch at a time, so a batch must not hold much of a small queue.
constexpr std::uint64_t largest_joined = 64 * KiB;

}  // namespace

bool join(batch& earlier, batch& later) {
  // Do not join a batch with damaged records. copy_out() may add a notice of their loss after the
  // batch's last record, so joining would move that notice.
  if (earlier.copy_size + later.copy_size > largest_joined || earlier.damaged != 0 ||
      later.damaged != 0) {
    return false;
  }
  for (const batch::block_range& more : later.ranges) {
    const auto same = std::ranges::find(earlier.ranges, more.block, &batch::block_range::block);
    if (same == earlier.ranges.end()) {
      earlier.ranges.push_back(more);
    } else {
      same->end = more.end;
    }
  }
  std::ranges::move(later.chains, std::back_inserter(earlier.chains));
  earlier.next_seq = later.next_seq;
  earlier.size += later.size;
  earlier.copy_size += later.copy_size;
  earlier.parts += later.parts;
  if (later.completes) earlier.completes = later.completes;
  if (later.flushes) earlier.flushes = later.flushes;
  return true;
}

record_batch_ptr join_copies(std::span<const record_batch_ptr> parts) {
  if (parts.size() == 1) return parts.front();
  auto whole =
      new_batch(parts.front()->queue_identity, parts.front()->first_seq, parts.back()->next_seq);
  for (const auto buffer : {&record_batch::bytes, &record_batch::unformatted}) {
    std::size_t size = 0;
    for (const record_batch_ptr& each : parts) size += (*each.*buffer).size();
    (*whole.*buffer).room(size);
    for (const record_batch_ptr& each : parts) (*whole.*buffer).append((*each.*buffer).view());
  }
  return whole;
}

}  // namespace logchute
