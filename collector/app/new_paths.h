// Removes the files, folders and queues that a failed reload created by opening them.
#pragma once

#include <filesystem>
#include <vector>

#include "collector/config/collector_options.h"

namespace logchute {

// Notes which files, folders and queues do not exist yet. Unless keep() is called, its destructor
// removes those of them that are still empty and unused.
class new_paths {
 public:
  new_paths() = default;
  new_paths(const new_paths&) = delete;
  new_paths& operator=(const new_paths&) = delete;
  ~new_paths();

  // Call before opening any of these paths.
  void note(const collector_options& wanted);
  void keep() { kept_ = true; }

 private:
  void note_with_folders(std::filesystem::path path);

  std::vector<std::pair<std::string, queue_options>> queues_;
  std::vector<std::filesystem::path> paths_;
  bool kept_ = false;
};

}  // namespace logchute
