// Files and folders that the collector keeps for itself. Failures throw logchute::error.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "shared/platform/platform.h"

namespace logchute::platform {

struct file_state {
  file_id id;
  std::uint64_t size = 0;
  bool regular = false;  // a pipe or a device has no size, and cannot be read back
};

// A file that is open for reading. Other programs can still append to it, rename it or delete it.
class input_file {
 public:
  // Returns nothing if there is no such file.
  static std::optional<input_file> open(const std::string& path);
  input_file(input_file&& other) noexcept
      : name_(std::move(other.name_)), handle_(std::exchange(other.handle_, -1)) {}
  input_file& operator=(input_file&&) = delete;
  ~input_file();

  [[nodiscard]] file_state state() const;
  [[nodiscard]] std::uint64_t size() const { return state().size; }
  // Returns how many bytes it read, which is less than `count` only at the end of the file.
  std::size_t read_at(std::uint64_t offset, char* into, std::size_t count) const;

 protected:
  input_file(std::string name, std::intptr_t handle) : name_(std::move(name)), handle_(handle) {}

  std::string name_;
  std::intptr_t handle_;  // -1 if no file is open
};

// Renames atomically, replacing any file at `to`. This process may have either file open. On
// Windows, throws file_in_use if another program has `from` open and forbids renaming.
void rename_file(const std::string& from, const std::string& to);
// Puts a folder's entries on disk, so that new and renamed files survive a power cut.
void sync_folder(const std::string& path);
// Makes the folder and its parents. If the folder is new, only this user may look into it.
void make_private_folder(const std::string& path);

// Returns logchute's folder inside this user's folder for program state. It may not exist yet.
std::string state_folder();
std::string host_name();

}  // namespace logchute::platform
