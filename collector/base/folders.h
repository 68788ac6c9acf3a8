// Creates the missing folders of an output's path, as spdlog does, or explains why it cannot.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace logchute {

// Whether the path names a Windows pipe or device. Inspecting such a path would open it.
inline bool is_windows_device(std::string_view path) { return path.starts_with(R"(\\.\)"); }
// Whether the path names a Windows pipe, device or network share. MinGW's std::filesystem mistakes
// these for local folders.
inline bool is_unc_path(std::string_view path) { return path.starts_with(R"(\\)"); }

// Makes the folders that lead to `file`. Throws logchute::error.
void make_folders_for(const std::string& file);

// Returns the part of the path that exists but is not a folder, if any: "a/b" for "a/b/c", if "a/b"
// is a file.
std::optional<std::string> obstacle_to_folder(const std::filesystem::path& folder);

// Throws logchute::error if something that is not a folder is in the place of one of the file's
// folders. It creates nothing.
void check_folders_for(const std::string& file);

// The path with its links and dots resolved, as far as it exists. Unchanged if that fails.
std::string canonical_path(const std::string& path);

}  // namespace logchute
