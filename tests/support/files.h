#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace logchute::test {

// A new folder, deleted with its contents when this goes.
class temp_folder {
 public:
  explicit temp_folder(const std::string& parent = {});
  temp_folder(const temp_folder&) = delete;
  temp_folder& operator=(const temp_folder&) = delete;
  ~temp_folder();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string operator/(std::string_view name) const;

 private:
  std::string path_;
};

// The plain name of a queue that nobody else uses. Its files are deleted when this goes.
class temp_queue {
 public:
  explicit temp_queue(const std::string& suffix = {});
  temp_queue(const temp_queue&) = delete;
  temp_queue& operator=(const temp_queue&) = delete;
  ~temp_queue();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::string path() const;

 private:
  std::string name_;
};

// Empty if there is no such file.
std::string read_file(const std::string& path);
void write_file(const std::string& path, std::string_view contents);
// Without their line ends. An unfinished last line counts.
std::vector<std::string> lines_of(std::string_view text);

}  // namespace logchute::test
