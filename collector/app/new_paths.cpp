#include "collector/app/new_paths.h"

#include <algorithm>

#include "collector/base/folders.h"
#include "collector/journal/folder.h"
#include "shared/platform/platform.h"
#include "shared/util/paths.h"

namespace logchute {

namespace fs = std::filesystem;

void new_paths::note(const collector_options& wanted) {
  if (!platform::identify(wanted.name.path)) {
    queues_.emplace_back(wanted.name.path, wanted.queue);
    note_with_folders(to_path(wanted.name.path).parent_path());
  }
  for (const file_options& file : wanted.files) {
    if (file.path != "-" && !is_windows_device(file.path)) note_with_folders(to_path(file.path));
  }
  if (!wanted.crash_folder.path.empty()) note_with_folders(to_path(wanted.crash_folder.path));
  if (!wanted.journal.path.empty()) {
    note_with_folders(to_path(path_in_journal(wanted.journal.path, "journal.lock")));
  }
}

void new_paths::note_with_folders(fs::path path) {
  std::error_code unknown;
  if (fs::is_symlink(os_path(path), unknown))
    path = path.parent_path() / fs::read_symlink(os_path(path), unknown);
  for (; path.has_relative_path() &&
         fs::symlink_status(os_path(path), unknown).type() == fs::file_type::not_found;
       path = path.parent_path()) {
    paths_.push_back(path);
  }
}

new_paths::~new_paths() {
  if (kept_) return;
  for (const auto& [path, options] : queues_) {
    try {
      remove_queue(path, false, options);
    } catch (const error&) {  // NOLINT(bugprone-empty-catch): the queue is absent or in use
    }
  }
  std::ranges::sort(paths_, std::greater());  // a folder comes after all that is in it
  for (const fs::path& path : paths_) {
    if (std::error_code ignored; fs::is_empty(os_path(path), ignored))
      fs::remove(os_path(path), ignored);
  }
}

}  // namespace logchute
