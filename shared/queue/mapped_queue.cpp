// Opens or creates a queue's file, and maps it. The file holds a header, some tables, and the
// blocks that hold records. The first blocks are "primary": they get storage when the queue is
// opened. The other blocks get storage only when they are needed.
#include "shared/queue/mapped_queue.h"

#include <random>

#include "logchute/detail/crash_point.h"
#include "shared/queue/description.h"
#include "shared/util/units.h"

namespace logchute {
namespace {

// Returns the least storage that a queue needs: for the tables, for the blocks that only error
// records may use, and for one more block.
std::uint64_t least_storage(const layout::geometry& geometry) {
  return geometry.block_at(geometry.spare_blocks() + 1);
}

[[noreturn]] void refuse_for_room(const queue_name& name) {
  throw error("there is no room for " + name.path +
              "; free some space there, or name a queue by a path somewhere else");
}

// Creates the queue's file. Returns false if another process created it first. The file is complete
// before it gets its name, so creators need no lock, and a creator that dies leaves no partial
// queue.
bool create(const queue_name& name, const queue_options& options, const mapped_queue* model) {
  const layout::geometry geometry =
      model != nullptr ? model->geometry() : choose_geometry(options, space_around(name.path));
  const bool checksums = model != nullptr ? model->checksum_size() != 0 : options.checksums;
  platform::file draft = platform::file::draft(name.path, requested_group(options));
  const bool on_disk = draft.on_disk();
  const layout::description fixed = describe(name, geometry, checksums || on_disk);
  if (!draft.resize(geometry.file_size())) {
    throw error("cannot make " + name.path + ' ' + format_size(geometry.file_size()) +
                " long; raise the limit on file size, or lower $LOGCHUTE_QUEUE_SIZE");
  }
  if (!draft.allocate(least_storage(geometry)) || !draft.write_start(&fixed, sizeof fixed)) {
    if (platform::identify(name.path)) return false;
    refuse_for_room(name);
  }
  if (on_disk) draft.sync();
  LOGCHUTE_CRASH_POINT("create.drafted");
  return draft.publish(name.path);
}

}  // namespace

struct mapped_queue::opened {
  platform::file file;
  layout::description fixed;
  layout::geometry geometry;
  std::uint32_t present_blocks;
};

mapped_queue::opened mapped_queue::open(const queue_name& name, const queue_options& options,
                                        role as, const mapped_queue* model) {
  // Report wrong options even if the queue exists already, so that the error does not depend on who
  // starts first.
  if (options.mode != open_mode::open) choose_geometry(options);
  bool created = false;
  std::optional<platform::file> file;
  while (!(file = platform::file::open(name.path))) {
    if (options.mode == open_mode::open) throw no_such_queue(name.label() + " does not exist");
    created = create(name, options, model);
    LOGCHUTE_CRASH_POINT("create.published");
  }
  if (options.mode == open_mode::create && !created) {
    throw error(name.label() + " already exists; open it, or remove it first");
  }

  layout::description fixed{};
  const bool whole = file->read_start(&fixed, sizeof fixed);
  if (fixed.magic == layout::magic) file->check_private(name.path, requested_group(options));
  if (!whole && fixed.magic == layout::magic) {
    throw error(name.label() + " has been cut short within its header; move " + name.path +
                " away");
  }
  const layout::geometry geometry = check_description(name, fixed);

  const std::uint64_t size = std::min(file->size(), geometry.file_size());
  const bool has_tables = size >= geometry.block_at(0);
  if (size < geometry.file_size() && !(as == role::observer && has_tables)) {
    throw error(
        name.label() + " has been cut short, to " + format_size(size) + " of " +
        format_size(geometry.file_size()) + "; " +
        (has_tables ? "save what is left with `logchute dump" + name.option() + "`, then " : "") +
        "move " + name.path + " away");
  }
  const auto present =
      static_cast<std::uint32_t>((size - geometry.block_at(0)) / geometry.block_size);
  return {std::move(*file), fixed, geometry, present};
}

mapped_queue::mapped_queue(const queue_name& name, const queue_options& options, role as)
    : mapped_queue(name, open(name, options, as), as) {}

mapped_queue::mapped_queue(replacing old, const queue_options& options, role as)
    : mapped_queue(old.deleted.name_, open(old.deleted.name_, options, as, &old.deleted), as) {}

mapped_queue::mapped_queue(queue_name name, opened source, role as)
    : geometry_(source.geometry),
      checksum_size_(source.fixed.checksums != 0 ? layout::checksum_size : 0),
      present_blocks_(source.present_blocks),
      identity_(source.fixed.identity),
      mapping_(source.file, geometry_.block_at(present_blocks_),
               geometry_.block_at(std::min(geometry_.primary_blocks, present_blocks_))),
      table_(at<layout::block>(geometry_.table_at())),
      blocks_(at<char>(geometry_.block_at(0))),
      wakeup_(header().wakeups, identity_),
      name_(std::move(name)),
      file_id_(source.file.id()),
      locks_need_descriptor_(source.file.locks_need_descriptor()) {
  if (as != role::observer) {
    // Allocate the primary blocks now, so that later writes cannot run out of space. If that fails,
    // each block is allocated when it is first used.
    if (auto& backed = header().primary_backed; backed.load(relaxed) != 1) {
      if (source.file.allocate(geometry_.block_at(geometry_.primary_blocks))) {
        backed.store(1, relaxed);
      } else if (!source.file.allocate(geometry_.block_at(0))) {
        usable_rows_ = geometry_.primary_blocks;
        const std::uint64_t rows = std::max(usable_rows_, geometry_.usable_robust_ids());
        if (!source.file.allocate(geometry_.table_at() + rows * sizeof(layout::block))) {
          refuse_for_room(name_);
        }
      }
    }
    if (source.file.on_disk()) notice_reboot();
  }
  if (source.file.on_disk()) test_locks();
  if (as != role::writer) file_ = std::move(source.file);
}

// Dead processes are detected by their locks, so check that this file system really keeps locks.
void mapped_queue::test_locks() {
  const std::uint64_t byte = layout::lock_byte::test(std::random_device()());
  const auto is_kept = [&] {
    const auto held = lock(byte);
    return !held || locked(byte);
  };
  if (is_kept()) return;
  locks_need_descriptor_ = true;
  if (is_kept()) return;
  throw error("the file system of " + name_.path +
              " does not keep locks; name a queue by a path on a local one");
}

// Repairs the header after a reboot. After a power cut, the header on the disk may be older than
// the blocks. So this moves the counters for record order and for writer ids past any value that
// the blocks can hold. New records then follow the old records, and no dead writer's id is reused.
void mapped_queue::notice_reboot() const {
  const std::uint64_t boot = platform::boot_id();
  // The locks that were held before the reboot must be marked as abandoned. Read the locks before
  // comparing the boot ids. Every process stores the new boot id before it takes a lock. So if the
  // stored id is still old, the lock values that were read come from before the reboot.
  std::vector<std::pair<layout::atomic32*, std::uint32_t>> old_locks;
  const auto note = [&](layout::atomic32& lock) { old_locks.emplace_back(&lock, lock.load()); };
  note(header().carry_lock);
  note(header().watching_lock);
  for (std::uint32_t row = 0; row < geometry_.usable_robust_ids(); ++row) {
    note(block(row).robust_id_lock);
  }
  if (header().boot.load() == boot) return;

  for (const auto& [lock, value] : old_locks) platform::robust_lock::mark_abandoned(*lock, value);
  header().ticket.fetch_add(std::uint64_t{1} << 34, std::memory_order_acq_rel);
  header().last_owner.fetch_add(1 << 20, std::memory_order_relaxed);
  header().start_attempt.store(0, std::memory_order_relaxed);
  header().boot.store(boot, std::memory_order_release);
}

bool mapped_queue::back(std::uint32_t first, std::uint32_t count, bool for_writing) const {
  if (first + count > present_blocks_) return false;
  if (first + count <= geometry_.primary_blocks &&
      header().primary_backed.load(std::memory_order_relaxed) == 1) {
    return true;
  }
  return mapping_.back(geometry_.block_at(first), std::uint64_t{count} * geometry_.block_size,
                       for_writing);
}

void mapped_queue::map_pages(std::uint32_t first, std::uint32_t count) const {
  if (header().primary_backed.load(relaxed) != 1) return;
  // A queue with checksums may be on a disk. Map its pages only for reading, or the system would
  // write them all out.
  mapping_.back(geometry_.block_at(first), std::uint64_t{count} * geometry_.block_size,
                checksum_size_ == 0);
}

platform::robust_lock::state mapped_queue::watcher() const {
  // `watching_lock` shows whether a collector is watching for the file's deletion. A reader from
  // release 0.2.0 sets neither that lock nor `watching_pid`, so the lock's value then means
  // nothing.
  if (header().watching_pid.load(relaxed) != header().reader_pid.load(relaxed)) {
    return platform::robust_lock::state::unknown;
  }
  return platform::robust_lock::state_of(header().watching_lock.load(std::memory_order_acquire));
}

// Wakes the reader, which sets `sleep_bit` before it sleeps. Only the writer that clears the bit
// makes the system call, so there is one call however many writers saw the bit. If that writer dies
// before the call, the reader wakes at its timeout.
void mapped_queue::wake() const {
  if ((header().ticket.fetch_and(~layout::sleep_bit, std::memory_order_acq_rel) &
       layout::sleep_bit) != 0) {
    LOGCHUTE_CRASH_POINT("write.waking");
    wakeup_.notify();
  }
}

std::optional<platform::byte_lock> mapped_queue::lock(std::uint64_t first, std::uint64_t count,
                                                      platform::byte_lock::kind how) const {
  const platform::fork_guard guard;  // a fork now would copy the descriptor, and the lock with it
  auto again = platform::file::reopen(name_.path, file_id_);
  if (!again) return {};
  return platform::byte_lock::acquire(std::move(*again), first, count, how, locks_need_descriptor_);
}

bool mapped_queue::locked(std::uint64_t first, std::uint64_t count) const {
  if (file_) return file_->locked(first, count);
  const auto again = platform::file::reopen(name_.path, file_id_);
  return !again || again->locked(first, count);
}

}  // namespace logchute
