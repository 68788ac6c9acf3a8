// Paths are UTF-8 strings everywhere; these convert at the border with std::filesystem.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace logchute {

inline std::filesystem::path to_path(std::string_view utf8) {
  return std::u8string(utf8.begin(), utf8.end());
}

inline std::string to_utf8(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

// Calls visit(path) for each entry of the folder that can be listed.
template <class Visit>
void each_in_folder(const std::filesystem::path& folder, Visit visit) {
  std::error_code failed;
  for (std::filesystem::directory_iterator at(folder, failed), end; !failed && at != end;
       at.increment(failed)) {
    visit(to_utf8(at->path()));
  }
}

}  // namespace logchute
