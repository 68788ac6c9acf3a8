// Reading and renaming files, and the collector's own folders, on POSIX systems.
#include <fcntl.h>
#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cstdio>

#include "collector/platform/files.h"
#include "logchute/queue.h"
#include "shared/platform/posix.h"
#include "shared/util/paths.h"

namespace logchute::platform {

std::optional<input_file> input_file::open(const std::string& path) {
  const int fd = retry_interrupted([&] { return ::open(path.c_str(), O_RDONLY | O_CLOEXEC); });
  if (fd >= 0) return input_file(path, fd);
  if (errno != ENOENT) fail("cannot read " + path);
  return {};
}

input_file::~input_file() {
  if (handle_ >= 0) ::close(static_cast<int>(handle_));
}

std::size_t input_file::read_at(std::uint64_t offset, char* into, std::size_t count) const {
  std::size_t done = 0;
  while (done < count) {
    const ssize_t got = retry_interrupted([&] {
      return ::pread(static_cast<int>(handle_), into + done, count - done,
                     static_cast<off_t>(offset + done));
    });
    if (got < 0) fail("cannot read " + name_);
    if (got == 0) break;
    done += static_cast<std::size_t>(got);
  }
  return done;
}

void rename_file(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) fail("cannot rename " + from + " to " + to);
}

void make_private_folder(const std::string& path) {
  std::error_code ignored;  // if this fails, mkdir() below reports the cause
  std::filesystem::create_directories(to_path(path).parent_path(), ignored);
  if (::mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) fail("cannot make the folder " + path);
}

std::string state_folder() {
  if (const std::string chosen = environment("XDG_STATE_HOME"); chosen.starts_with('/')) {
    return chosen + "/logchute";
  }
  std::string home = environment("HOME");
  if (const passwd* user = home.empty() ? ::getpwuid(::geteuid()) : nullptr) home = user->pw_dir;
  if (home.empty()) throw error("this user has no home folder; set $XDG_STATE_HOME");
  return home + "/.local/state/logchute";
}

std::string host_name() {
  std::array<char, 256> name{};
  if (::gethostname(name.data(), name.size() - 1) != 0) fail("cannot find this machine's name");
  return name.data();
}

}  // namespace logchute::platform
