// The options of one file output: their values, their flags, and the checks on them.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "collector/base/values.h"
#include "collector/records/filter.h"

namespace logchute {

class option_set;

// In rotation_options and archive_options, 0 means no limit.
struct rotation_options {
  std::uint64_t size = 0;
  std::chrono::nanoseconds every{};
  std::optional<std::chrono::seconds> at;  // the time of day to rotate at, measured from midnight

  [[nodiscard]] bool wanted() const { return size != 0 || every.count() != 0 || at; }
  [[nodiscard]] std::chrono::nanoseconds period() const {
    return every.count() == 0 && at ? std::chrono::hours(24) : every;
  }
  bool operator==(const rotation_options&) const = default;
};

struct archive_options {
  bool compress = false;
  std::uint64_t keep = 0;
  std::chrono::nanoseconds keep_for{};
  std::uint64_t keep_size = 0;

  bool operator==(const archive_options&) const = default;
};

struct file_options {
  enum class part : std::uint8_t {
    all,
    small,  // small records, and a one-line placeholder for each large one
    large,
  };

  std::string path;  // may contain {logger} and {process}; "-" is standard output
  format style = format::text;
  std::string pattern;    // for text: replaces the application's spdlog pattern
  bool terminal = false;  // the path is a terminal, so control characters must be escaped
  criteria takes;
  std::vector<std::string> dropped_fields;  // globs of the fields' names
  part holds = part::all;
  std::uint64_t large_size = 0;  // records over this size are large; unused for part::all
  std::string large_file;        // with part::small, the file that has the large records
  rotation_options rotation;
  archive_options archive;
  std::optional<std::chrono::nanoseconds> sync_every;
  std::uint64_t most_open = 128;
  // Globs of other outputs' paths, which this output must not use.
  std::vector<std::string> avoided;
  std::string private_folder;  // the journal's folder, if the path is inside it

  bool operator==(const file_options&) const = default;
};

// Declares the options, both as flags for all files and as keys of a [[file]] configuration table.
void add_file_options(option_set& target, file_options& options);

// Throws logchute::error if the options cannot work. Creates and changes no file.
void check_file(const file_options& options);

// Fills in `avoided`, so that no logger or process name can give one output the path of another.
// Throws logchute::error if two paths cannot be told apart.
void keep_apart(const std::vector<file_options*>& files);

}  // namespace logchute
