#include "collector/client/cursor_file.h"

#include <fstream>

#include "collector/base/folders.h"
#include "collector/base/report.h"
#include "logchute/queue.h"
#include "shared/util/paths.h"

namespace logchute {

cursor_file::cursor_file(std::string path, cursor& start) : path_(std::move(path)) {
  std::string text;
  if (!path_.empty() && start.empty()) std::ifstream(os_path(path_)) >> text;
  try {
    if (!text.empty()) start = committed_ = saved_ = cursor::parse(text);
  } catch (const error&) {
    throw error(path_ + " holds no cursor; delete it, or name another --cursor-file");
  }
}

cursor_file::~cursor_file() {
  try {
    save();
  } catch (const std::exception& failure) {
    report(failure.what());
  }
}

void cursor_file::commit(const cursor& reached) {
  if (path_.empty()) return;
  committed_ = reached;
  if (std::chrono::steady_clock::now() >= next_save_) save();
}

void cursor_file::save() {
  if (committed_ == saved_) return;
  saved_ = committed_;  // set before writing, so that a failure is reported only once
  make_folders_for(path_);
  const std::filesystem::path draft = os_path(path_ + ".new");
  std::ofstream file(draft, std::ios::binary);
  file << committed_.text() << '\n';
  file.close();
  std::error_code failure;
  if (file) std::filesystem::rename(draft, os_path(path_), failure);
  if (!file || failure) {
    throw error("cannot save the cursor in " + path_ + "; its folder must be writable");
  }
  next_save_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(250);
}

}  // namespace logchute
