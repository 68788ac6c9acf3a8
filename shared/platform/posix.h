// Helpers that the sources for Linux and macOS share.
#pragma once

#include <pthread.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <string>

#include "shared/platform/platform.h"

extern "C" char** environ;

namespace logchute::platform {

// Throws logchute::error with the text "<what>: <the system's message for code>".
[[noreturn]] void fail(const std::string& what, int code = errno);

template <class Call>
auto retry_interrupted(Call call) {
  auto result = call();
  while (result == -1 && errno == EINTR) result = call();
  return result;
}

inline int descriptor(const file& open) { return static_cast<int>(open.handle()); }

inline file_id id_of(const struct stat& status) {
  return {static_cast<std::uint64_t>(status.st_dev), static_cast<std::uint64_t>(status.st_ino)};
}

// Returns pointers to the strings, followed by a null pointer, as exec() takes them.
inline std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (std::size_t i = 0; i < strings.size(); ++i)
    pointers[i] = const_cast<char*>(strings[i].c_str());
  return pointers;
}

// Blocks all signals in this thread for as long as the object exists.
class signals_blocked {
 public:
  signals_blocked() {
    sigset_t all;
    sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  signals_blocked(const signals_blocked&) = delete;
  signals_blocked& operator=(const signals_blocked&) = delete;
  ~signals_blocked() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

// Returns the id of a group, given its name or number. Throws if there is no such group.
gid_t group_id(const std::string& group);

// Takes a lock that belongs to the open file, not to the process. False if someone else has it.
bool lock_range(const file& open, std::uint64_t first, std::uint64_t count, bool shared);

inline std::size_t page_size() { return static_cast<std::size_t>(::sysconf(_SC_PAGESIZE)); }

// Maps the first `size` bytes of the file with PROT_NONE. The pages are not locked in memory, even
// if the application has called mlockall(MCL_FUTURE).
char* map_unlocked(const file& source, std::size_t size);

// Closes all descriptors from `first` upwards. It is safe between fork and exec.
void close_descriptors_from(int first);

}  // namespace logchute::platform
