// Folder operations that, unlike std::filesystem, work with long paths on Windows. Paths are UTF-8.
#pragma once

#include <string>
#include <system_error>
#include <vector>

namespace logchute::platform {

// Returns the path in a form that other libraries can open. On Windows, a long path gets a prefix
// for that.
std::string library_path(const std::string& path);

// Makes the folder and its parents, where they are missing.
void make_folders(const std::string& path, std::error_code& failure);

// Returns the names in a folder, unsorted. After a failure, it returns the names read so far.
std::vector<std::string> names_in_folder(const std::string& path, std::error_code& failure);

}  // namespace logchute::platform
