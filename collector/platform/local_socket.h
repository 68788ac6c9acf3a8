// What streams need from the operating system that Asio does not give. Failures throw
// logchute::error.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace logchute::platform {

using socket_handle = int;

// Who is at the other end of a local socket, by the kernel's word.
struct peer {
  std::uint32_t pid = 0;
  std::uint32_t user = UINT32_MAX;
  std::vector<std::uint32_t> groups;
};
peer peer_of(socket_handle socket);

// Who may subscribe: this user, the superuser, the queue's owner and the members of some groups.
class local_access {
 public:
  // Empty names are left out.
  local_access(const std::string& queue_path, const std::vector<std::string>& group_names);

  [[nodiscard]] bool admits(const peer& other) const;
  [[nodiscard]] const std::vector<std::uint32_t>& groups() const { return groups_; }

 private:
  std::vector<std::uint32_t> users_;
  std::vector<std::uint32_t> groups_;
};

int local_family();

// Takes the place of any socket at the path, which may be of any length.
socket_handle listen_locally(const std::string& path, const local_access& access);
void remove_socket(const std::string& path);

// Nothing if nobody listens there. Throws unless the listener is one who may use the queue.
std::optional<socket_handle> connect_locally(const std::string& path,
                                             const std::string& queue_path);

// Keeps little unsent data in a TCP socket, where nothing could overtake it, and has the kernel end
// a connection whose peer acknowledges nothing for `silence`.
void tune_for_priority(socket_handle socket, std::chrono::milliseconds silence);
// About how many bytes a socket that is ready for writing should be given. It also fits a TCP
// socket's buffer to the link.
std::size_t send_room(socket_handle socket, bool tcp);

void keep_from_children(socket_handle socket);
// Raises this process's limit on open descriptors if need be. False if it cannot be that high.
bool allow_descriptors(long count);

}  // namespace logchute::platform
