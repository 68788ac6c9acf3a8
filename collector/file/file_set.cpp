#include "collector/file/file_set.h"

#include <fmt/format.h>

#include <algorithm>

#include "collector/base/folders.h"
#include "collector/platform/files.h"
#include "shared/record/fields.h"
#include "shared/util/hash.h"
#include "shared/util/paths.h"

namespace logchute {
namespace {

constexpr std::size_t most_names_remembered = 16 * 1024;
constexpr std::chrono::seconds idle_time{5};

}  // namespace

file_set::file_set(const file_options& options)
    : options_(options),
      names_(options),
      filter_(options.takes),
      takes_all_(filter_.admits_every_source() && !filter_.searches() &&
                 options.holds != file_options::part::large) {}

file_set::~file_set() {
  if (std::error_code ignored; lock_) std::filesystem::remove(os_path(lock_path_), ignored);
}

void file_set::claim() {
  if (!options_.private_folder.empty()) platform::make_private_folder(options_.private_folder);
  if (!names_.varies()) {
    open(file_at(options_.path));
  } else if (!lock_) {
    lock_path_ = to_utf8(to_path(names_.folder()) /
                         fmt::format(".logchute-{:016x}.lock", hash(names_.glob())));
    make_folders_for(lock_path_);
    lock_.emplace(
        lock_path_,
        options_.path + " is already being written by a collector; give each its own folder");
  }
}

live_file& file_set::file_at(const std::string& path) {
  const std::uint64_t order_key = names_.varies() ? hash(path) : 0;
  return by_path_.try_emplace(path, path, order_key, options_.sync_every.has_value()).first->second;
}

live_file* file_set::file_for(const entry& item) {
  const record decoded = decode(item);
  if (!takes_all_ && decoded.lost == 0) {  // a notice of lost records passes every filter
    const bool large_only = options_.holds == file_options::part::large;
    if (large_only && !is_larger_without_fields(item, options_.large_size)) return nullptr;
    if (!filter_.admits(decoded)) return nullptr;
  }
  const std::string_view process = decoded.lost != 0 ? decoded.logger : decoded.process;
  std::uint64_t names = names_.has_process() ? hash(process) : 0;
  if (names_.has_logger()) names = hash(decoded.logger, names);
  live_file*& file = by_names_[names];
  if (file == nullptr) file = &file_at(names_.path_for(decoded.logger, process));
  return file;
}

file_set::file_run file_set::first_run(std::string_view plain_entries, std::uint64_t until_seq) {
  entries rest(plain_entries);
  live_file* const file = file_for(*rest);
  for (++rest; !rest.empty() && (*rest).seq() < until_seq && file_for(*rest) == file;) ++rest;
  return {file, plain_entries.substr(0, plain_entries.size() - rest.rest().size())};
}

void file_set::assign_to(live_file& file, std::string_view more) {
  std::vector<std::string_view>& assigned = file.assigned;
  if (assigned.empty()) written_to_.push_back(&file);
  if (!assigned.empty() && assigned.back().data() + assigned.back().size() == more.data()) {
    assigned.back() = {assigned.back().data(), assigned.back().size() + more.size()};
  } else {
    assigned.push_back(more);
  }
}

const std::vector<live_file*>& file_set::distribute(std::string_view plain_entries) {
  for (live_file* file : written_to_) {
    file->assigned.clear();
    if (names_.varies() && file->assigned.capacity() > 64) file->assigned.shrink_to_fit();
  }
  written_to_.clear();
  if (takes_all_ && !names_.varies()) {
    assign_to(*file_for(*entries(plain_entries)), plain_entries);
    return written_to_;
  }
  for (const entry item : entries(plain_entries)) {
    if (live_file* file = file_for(item)) assign_to(*file, item.bytes());
  }
  std::ranges::sort(written_to_, {}, &live_file::order_key);
  return written_to_;
}

platform::file_state file_set::open(live_file& file) {
  file.used_lately = true;
  if (!names_.varies() || file.is_open()) return file.open();

  // Every write visits the files in the same order. So the file opened last will be needed again
  // last, and is the best one to close.
  std::erase(open_, &file);
  if (open_.size() >= options_.most_open) {
    open_.back()->close();
    open_.pop_back();
  }
  open_.push_back(&file);
  try {
    return file.open();
  } catch (const error&) {
    // File descriptors may have run out. Or, where file names ignore case, this file may already be
    // open under another spelling. Closing the other files solves both problems.
    close_all();
    open_.push_back(&file);
    return file.open();
  }
}

void file_set::close_all() {
  for (live_file* file : open_) file->close();
  open_.clear();
}

void file_set::mark_unsynced(std::string_view plain_entries) {
  for (live_file* file : distribute(plain_entries)) {
    open(*file);
    file->mark_unsynced();
  }
}

void file_set::sync() {
  for (auto& [path, file] : by_path_) {
    if (file.sync()) note_progress();
  }
}

file_set::clock::time_point file_set::poll() {
  if (by_names_.size() > most_names_remembered) {
    sync();
    close_all();
    written_to_.clear();
    by_names_.clear();
    by_path_.clear();
  }
  if (open_.empty()) return clock::time_point::max();
  if (const clock::time_point now = clock::now(); now >= next_closing_) {
    next_closing_ = now + idle_time;
    std::erase_if(open_, [](live_file* file) {
      if (!std::exchange(file->used_lately, false)) file->close();
      return !file->is_open();
    });
  }
  return next_closing_;
}

}  // namespace logchute
