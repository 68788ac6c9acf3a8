// The names of an output's files.
//
//   logs/{logger}.log                             a path, which may have {logger} and {process}
//   logs/db.log                                   a live file: one that is being written
//   logs/db.2027-01-01_09-30-00.123.log           a rotated file, with its time stamp
//   logs/db.2027-01-01_09-30-00.123.log.zst       the same, compressed
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/file/file_options.h"

namespace logchute {

class path_template {
 public:
  explicit path_template(const file_options& options);

  [[nodiscard]] bool has_logger() const { return has_logger_; }
  [[nodiscard]] bool has_process() const { return has_process_; }
  [[nodiscard]] bool varies() const { return has_logger_ || has_process_; }
  // The deepest folder that contains every file of this template.
  [[nodiscard]] const std::string& folder() const { return folder_; }
  // The template with * in place of {logger} and {process}.
  [[nodiscard]] const std::string& glob() const { return glob_; }

  // Fills in the template. For any names, the path is inside folder() and valid on every system.
  [[nodiscard]] std::string path_for(std::string_view logger, std::string_view process) const;
  // Whether path_for() could have returned this path.
  [[nodiscard]] bool owns(const std::string& live_path) const;
  // Calls `visit` for every entry of each folder that could hold a file of this template.
  void each_in_its_folders(const std::function<void(const std::string&)>& visit) const;

 private:
  std::string path_;
  std::vector<std::string> avoided_;
  bool has_logger_;
  bool has_process_;
  std::string glob_;
  std::string folder_;
  std::size_t depth_ = 0;  // how many folders lie between folder() and a file
};

struct rotated_name {
  enum class form : std::uint8_t {
    plain,
    compressed,
    draft,   // the compressed file, while it is being written
    marker,  // an empty file that means: delete the plain file once the compressed one exists
  };

  std::string live_path;
  std::int64_t stamp = 0;  // local time, in milliseconds since 1970
  form shape = form::plain;

  // The reverse of path(). Returns nothing if `path` is not the path of a rotated file.
  static std::optional<rotated_name> parse(const std::string& path);
  [[nodiscard]] std::string path() const { return path(shape); }
  [[nodiscard]] std::string path(form wanted) const;
};

// Throws logchute::error for a symbolic link, since rotation would rename only the link.
void check_not_link(const std::string& path);

}  // namespace logchute
