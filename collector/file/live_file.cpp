// Opens, reopens and syncs the file at one path.
#include "collector/file/live_file.h"

#include <utility>

#include "collector/base/folders.h"
#include "collector/platform/files.h"
#include "logchute/detail/crash_point.h"
#include "shared/util/paths.h"

namespace logchute {

platform::file_state live_file::open() {
  if (path_ == "-") {
    if (!handle_) handle_.emplace(platform::output_file::standard_output());
    return {};
  }
  std::optional<platform::file_state> state = handle_ ? platform::inspect(path_) : std::nullopt;
  if (!state || state->id != id_) {
    if (handle_) sync();
    handle_.reset();
    make_folders_for(path_);
    state = handle_.emplace(path_).state();
    LOGCHUTE_CRASH_POINT("file.opened");
  }
  if (std::exchange(id_, state->id) != state->id || state->size == 0) {
    known = {};
    unsynced_name_ = true;
  }
  regular_ = state->regular;
  return regular_ ? *state : platform::file_state{};
}

platform::output_file& live_file::handle() {
  mark_unsynced();
  return *handle_;
}

bool live_file::sync() {
  // A failed sync is not retried until the next write. Otherwise a file that can never be synced
  // would block the output, even after another file has replaced it.
  if (!std::exchange(unsynced_bytes_, false)) return false;
  if (handle_) {
    handle_->sync();
    LOGCHUTE_CRASH_POINT("file.synced");
  } else if (platform::inspect(path_)) {
    platform::output_file(path_).sync();
  }
  if (unsynced_name_) platform::sync_folder(to_utf8(to_path(path_).parent_path()));
  unsynced_name_ = false;
  return true;
}

}  // namespace logchute
