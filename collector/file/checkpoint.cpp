// The bytes of checkpoints, in the current format and the older one. They are stored in the notes:
// the area of a queue's file that is kept for its reader.
#include "collector/file/checkpoint.h"

#include "logchute/detail/crash_point.h"
#include "logchute/queue.h"
#include "shared/queue/layout.h"
#include "shared/util/hash.h"

namespace logchute {
namespace {

// One copy of a checkpoint. A slot is two copies. Each format version has its own table of slots,
// at offset `Start` in the notes.
template <std::uint64_t Version, class Value, std::size_t Start>
struct stored_copy {
  std::uint64_t version = Version;
  std::uint64_t serial = 0;  // even in the first copy, odd in the second
  Value value;
  std::uint64_t check = 0;  // a hash seeded by the output's path, so it identifies the owner too

  [[nodiscard]] std::uint64_t expected_check(std::uint64_t path_hash) const {
    return hash(bytes_of(*this).substr(0, sizeof *this - sizeof check), path_hash);
  }

  static constexpr std::size_t slot_size() { return 2 * sizeof(stored_copy); }
  static constexpr std::size_t slot_at(std::size_t index) { return Start + index * slot_size(); }

  static std::optional<stored_copy> newest(const char* slot, std::uint64_t path_hash) {
    std::optional<stored_copy> best;
    for (const char* at : {slot, slot + sizeof(stored_copy)}) {
      const auto copy = load<stored_copy>(at);
      if (copy.version == Version && copy.check == copy.expected_check(path_hash) &&
          (!best || copy.serial > best->serial)) {
        best = copy;
      }
    }
    return best;
  }

  // The first slot that `wanted` accepts, or null.
  template <class Test>
  static char* find(std::span<char> notes, Test wanted) {
    for (std::size_t i = 0; i < checkpoint_slot::most_files; ++i) {
      if (char* slot = &notes[slot_at(i)]; wanted(slot)) return slot;
    }
    return nullptr;
  }

  static void keep_only(std::span<char> notes, const std::vector<std::string>& paths) {
    for (std::size_t i = 0; i < checkpoint_slot::most_files; ++i) {
      char* slot = &notes[slot_at(i)];
      const auto owns = [&](const std::string& path) { return !!newest(slot, hash(path)); };
      if (std::ranges::none_of(paths, owns)) std::fill_n(slot, slot_size(), 0);
    }
  }
};

// The checkpoint of format version 1, in which an output had only one file.
struct first_checkpoint {
  std::uint64_t next_seq;
  std::uint64_t until_seq;
  platform::file_id file;
  std::uint64_t offset;

  [[nodiscard]] checkpoint upgraded() const {
    return {next_seq,
            {.until_seq = until_seq, .from_seq = next_seq, .file = file, .offset = offset}};
  }
};

using version_1 = stored_copy<1, first_checkpoint, 0>;
using version_2 = stored_copy<2, checkpoint, version_1::slot_at(checkpoint_slot::most_files)>;
static_assert(sizeof(version_1) == 64 && sizeof(version_2) == 128);
static_assert(version_2::slot_at(checkpoint_slot::most_files) <= layout::notes_size);

}  // namespace

checkpoint_slot::checkpoint_slot(char* at, std::uint64_t path_hash)
    : at_(at), path_hash_(path_hash) {
  if (const auto found = version_2::newest(at_, path_hash_)) serial_ = found->serial;
}

void checkpoint_slot::keep_only(std::span<char> notes, const std::vector<std::string>& paths) {
  const platform::mutex_lock lock(mutex_);
  version_1::keep_only(notes, paths);
  version_2::keep_only(notes, paths);
}

checkpoint_slot checkpoint_slot::claim(std::span<char> notes, const std::string& path,
                                       const checkpoint& start) {
  const platform::mutex_lock lock(mutex_);
  const std::uint64_t path_hash = hash(path);
  char* at = version_2::find(notes, [&](char* slot) { return version_2::newest(slot, path_hash); });
  const bool known = at != nullptr;
  if (!known) {
    at = version_2::find(notes, [](char* slot) {
      return std::all_of(slot, slot + version_2::slot_size(), [](char byte) { return byte == 0; });
    });
  }
  if (at == nullptr) throw error("there is no room for the checkpoint of " + path);
  checkpoint_slot claimed(at, path_hash);

  // We erase a version 1 checkpoint before we write any record. So one that exists is up to date.
  std::optional<version_1> old;
  if (char* old_at = version_1::find(
          notes, [&](char* slot) { return old = version_1::newest(slot, path_hash); })) {
    claimed.save_locked(old->value.upgraded());
    // Erase the older copy first, so that a crash cannot leave it as the only one.
    std::fill_n(old_at + (old->serial + 1) % 2 * sizeof(version_1), sizeof(version_1), 0);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    std::fill_n(old_at, version_1::slot_size(), 0);
  } else if (!known) {
    claimed.save_locked(start);
  }
  return claimed;
}

std::optional<checkpoint> checkpoint_slot::load() const {
  const platform::mutex_lock lock(mutex_);
  const auto found = version_2::newest(at_, path_hash_);
  return found ? std::optional(found->value) : std::nullopt;
}

void checkpoint_slot::save(const checkpoint& value) {
  const platform::mutex_lock lock(mutex_);
  save_locked(value);
}

void checkpoint_slot::save_locked(const checkpoint& value) {
  version_2 copy{.serial = ++serial_, .value = value};
  copy.check = copy.expected_check(path_hash_);
  store(at_ + serial_ % 2 * sizeof copy, copy);
  LOGCHUTE_CRASH_POINT("file.checkpointed");
}

}  // namespace logchute
