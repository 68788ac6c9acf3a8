#include "collector/base/folders.h"

#include "collector/platform/output_file.h"
#include "shared/util/paths.h"

namespace logchute {

void make_folders_for(const std::string& file) {
  const std::string folder = to_utf8(to_path(file).parent_path());
  if (is_windows_device(file) || folder.empty() || platform::inspect(folder)) return;
  std::error_code failure;
  platform::make_folders(folder, failure);
  if (!failure) return;
  check_folders_for(file);
  throw error("cannot open " + file + ": its folder cannot be made: " + failure.message());
}

std::optional<std::string> obstacle_to_folder(const std::filesystem::path& folder) {
  std::error_code unknown;
  std::filesystem::path nearest = folder;
  while (nearest.has_relative_path() &&
         !exists(std::filesystem::symlink_status(os_path(nearest), unknown))) {
    nearest = nearest.parent_path();
  }
  if (!nearest.has_relative_path() || std::filesystem::is_directory(os_path(nearest), unknown))
    return {};
  return to_utf8(nearest);
}

void check_folders_for(const std::string& file) {
  if (is_unc_path(file)) return;
  if (const auto obstacle = obstacle_to_folder(to_path(file).parent_path())) {
    throw error("cannot open " + file + ": " + *obstacle + " is not a folder; correct the path");
  }
}

std::string canonical_path(const std::string& path) {
  std::error_code failed;
  const auto resolved = std::filesystem::weakly_canonical(to_path(path), failed);
  return failed ? path : to_utf8(resolved);
}

}  // namespace logchute
