// Helpers for the POSIX socket code, and the functions that Linux and macOS each implement.
#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "collector/platform/posix_helpers.h"
#include "collector/platform/sockets.h"
#include "shared/util/bytes.h"

namespace logchute::platform {

// The limit on unsent bytes in a TCP socket. A 10 Mbit/s link sends this much in 13 ms.
constexpr int most_unsent = 16 * KiB;

inline void set_option(int socket, int level, int name, int value) {
  ::setsockopt(socket, level, name, &value, sizeof value);  // a failure is harmless
}

inline int get_option(int socket, int level, int name) {
  int value = 0;
  socklen_t size = sizeof value;
  ::getsockopt(socket, level, name, &value, &size);
  return value;
}

// The process at the other end of a Unix socket, as the kernel reports it.
struct peer {
  std::uint32_t pid = 0;
  std::uint32_t user = UINT32_MAX;
  std::vector<std::uint32_t> groups;
};
peer peer_of(int socket);

// A new Unix socket that child processes do not inherit, or -1.
int new_unix_socket();

// Calls `use` with a short path to the same place as `path`, since a socket's path has a size
// limit. Returns false, with errno set, if the short path cannot be made or `use` fails.
bool with_shortcut(const std::string& path, const std::function<bool(const std::string&)>& use);
// with_shortcut() for any POSIX system: it uses a symbolic link in a new private folder.
bool with_link_to(const std::string& path, const std::function<bool(const std::string&)>& use);

}  // namespace logchute::platform
