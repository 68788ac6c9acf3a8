#include "shared/queue/quota_allocator.h"

#include "shared/queue/description.h"
#include "shared/util/steady_ms.h"

namespace logchute {

template <class Ask>
bool quota_allocator::allowance::covers(std::int64_t bytes, Ask ask) {
  constexpr std::int64_t usual_credit = 256 * KiB;
  constexpr std::uint64_t pause_after_no_ms = 100;
  if (credit_.load(relaxed) >= bytes) return true;
  const std::uint64_t now_ms = steady_ms();
  if (now_ms < next_look_ms_.load(relaxed)) return false;

  const auto left = static_cast<std::int64_t>(std::min<std::uint64_t>(ask(), INT64_MAX));
  credit_.store(std::min(left, std::max(bytes, usual_credit)), relaxed);
  if (left < bytes) next_look_ms_.store(now_ms + pause_after_no_ms, relaxed);
  return left >= bytes;
}

std::uint64_t quota_allocator::left_in_container() const {
  return quota_ - std::min(platform::shared_memory_charged().value_or(quota_), quota_);
}

std::uint64_t quota_allocator::left_in_file_system() const {
  const file_system_space space = space_around(queue_.name().path);
  return space.available - std::min(space.for_others(), space.available);
}

bool quota_allocator::claim(std::span<std::uint32_t> blocks, layout::owner_id owner, reach how_far,
                            std::uint32_t leave_unused, std::uint32_t previous) {
  if (how_far == reach::backed || exact_limit_) {
    return whole_.claim(blocks, owner, how_far, leave_unused, previous);
  }
  const auto bytes =
      static_cast<std::int64_t>(std::uint64_t{queue_.geometry().block_size} * blocks.size());
  // Check that the file system has space left. A small error record (reach::spare) skips this
  // check, so it may use the space that is otherwise left for other programs.
  if ((how_far == reach::reserve || blocks.size() > queue_.geometry().spare_blocks()) &&
      !file_system_.covers(bytes, [&] { return left_in_file_system(); })) {
    // The file system is nearly full, so claim only blocks that already have storage.
    return whole_.claim(blocks, owner, reach::backed, leave_unused);
  }
  if (!start_.claim(blocks, owner, how_far, leave_unused)) {
    if (start_.usable_blocks() == whole_.usable_blocks() ||
        !container_.covers(bytes, [&] { return left_in_container(); }) ||
        !whole_.claim(blocks, owner, how_far, leave_unused)) {
      return false;
    }
    container_.spend(bytes);
  }
  file_system_.spend(bytes);
  return true;
}

}  // namespace logchute
