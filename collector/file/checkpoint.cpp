#include "collector/file/checkpoint.h"

#include <algorithm>

#include "shared/queue/layout.h"
#include "shared/util/crash_point.h"
#include "shared/util/hash.h"

namespace logchute {

struct checkpoint_slot::stored {
  static constexpr std::uint64_t current_version = 1;

  std::uint64_t version;
  std::uint64_t serial;  // even in the first copy, odd in the second
  checkpoint value;
  std::uint64_t check;  // seeded by the file's path, so it also tells whose slot this is

  [[nodiscard]] std::uint64_t expected_check(std::uint64_t path_hash) const {
    return hash(bytes_of(*this).substr(0, offsetof(stored, check)), path_hash);
  }
};

namespace {
constexpr std::size_t copy_size = 64;
constexpr std::size_t slot_size = 2 * copy_size;
static_assert(checkpoint_slot::most_files * slot_size <= layout::notes_size);
}  // namespace

checkpoint_slot::checkpoint_slot(char* at, std::uint64_t path_hash)
    : at_(at), path_hash_(path_hash) {
  static_assert(sizeof(stored) == copy_size);
  if (const auto found = newest()) serial_ = found->serial;
}

std::vector<checkpoint_slot> checkpoint_slot::assign(std::span<char> notes,
                                                     const std::vector<std::string>& paths) {
  std::vector<char*> places(paths.size());
  std::vector<char*> vacant;
  for (std::size_t slot = most_files; slot-- > 0;) {
    char* at = &notes[slot * slot_size];
    std::size_t owner = 0;
    while (owner < paths.size() &&
           (places[owner] != nullptr || !checkpoint_slot(at, hash(paths[owner])).load())) {
      ++owner;
    }
    if (owner < paths.size()) {
      places[owner] = at;
    } else {
      std::fill_n(at, slot_size, 0);
      vacant.push_back(at);
    }
  }

  std::vector<checkpoint_slot> slots;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (places[i] == nullptr) {
      places[i] = vacant.back();
      vacant.pop_back();
    }
    slots.push_back({places[i], hash(paths[i])});
  }
  return slots;
}

std::optional<checkpoint_slot::stored> checkpoint_slot::newest() const {
  std::optional<stored> best;
  for (const char* at : {at_, at_ + copy_size}) {
    const auto copy = logchute::load<stored>(at);
    if (copy.version == stored::current_version && copy.check == copy.expected_check(path_hash_) &&
        (!best || copy.serial > best->serial)) {
      best = copy;
    }
  }
  return best;
}

std::optional<checkpoint> checkpoint_slot::load() const {
  const auto found = newest();
  return found ? std::optional(found->value) : std::nullopt;
}

void checkpoint_slot::save(const checkpoint& value) {
  stored copy{stored::current_version, ++serial_, value, 0};
  copy.check = copy.expected_check(path_hash_);
  store(at_ + serial_ % 2 * copy_size, copy);
  LOGCHUTE_CRASH_POINT("file.checkpointed");
}

}  // namespace logchute
