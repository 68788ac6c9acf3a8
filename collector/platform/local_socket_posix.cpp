// Local connections over a Unix socket. Each side checks the other's user and groups.
#include <fcntl.h>
#include <sys/un.h>

#include <algorithm>
#include <cstdio>
#include <random>
#include <system_error>

#include "collector/platform/local_socket.h"
#include "collector/platform/posix_sockets.h"
#include "logchute/queue.h"
#include "shared/platform/posix.h"

namespace logchute::platform {
namespace {

std::string last_error() { return std::generic_category().message(errno); }

// Calls bind() or connect() for the path `anchor` + `rest`. An address holds only about 100 bytes.
// If the path is longer, `anchor` is replaced by a short path to the same place.
bool with_address(int (*call)(int, const sockaddr*, socklen_t), int socket,
                  const std::string& anchor, const std::string& rest) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const auto call_at = [&](const std::string& start) {
    (start + rest).copy(address.sun_path, sizeof address.sun_path - 1);
    return call(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  };
  const bool fits = anchor.size() + rest.size() < sizeof address.sun_path;
  return fits ? call_at(anchor) : with_shortcut(anchor, call_at);
}

// Sets the socket's permissions, so that most other users cannot connect. Permissions can name only
// one group, and this user must be in it. If `groups` cannot be expressed that way, anyone may
// connect, and only local_listener::examine() checks the peer.
bool restrict_to(const std::string& path, const std::vector<std::uint32_t>& groups) {
  if (groups.empty()) return ::chmod(path.c_str(), 0600) == 0;
  const bool one_group = groups.size() == 1 && ::lchown(path.c_str(), -1, groups[0]) == 0;
  return ::chmod(path.c_str(), one_group ? 0660 : 0666) == 0;
}

// Whether the listener's user may use the queue. In a shared folder, any user can create the
// socket, and even a file at the path of this user's queue.
bool may_serve(const peer& listener, const std::string& queue_path) {
  if (listener.user == ::geteuid() || listener.user == 0) return true;
  struct stat queue {};
  if (::lstat(queue_path.c_str(), &queue) != 0) return false;
  if (queue_path.starts_with(queue_path_prefix()) && queue.st_uid != ::geteuid()) return false;
  return listener.user == queue.st_uid ||
         ((queue.st_mode & S_IWGRP) != 0 && std::ranges::count(listener.groups, queue.st_gid) != 0);
}

}  // namespace

int local_family() { return AF_UNIX; }

struct local_listener::impl {
  std::string path;
  std::vector<std::uint32_t> users{::geteuid(), 0};
  std::vector<std::uint32_t> groups;
  std::optional<file_id> socket_file;
};

void check_group(const std::string& name) { group_id(name); }

local_listener::local_listener(const std::string& path, const std::string& queue_path,
                               const std::vector<std::string>& group_names)
    : impl_(new impl{path}) {
  std::vector<std::uint32_t>& groups = impl_->groups;
  if (struct stat queue{}; ::lstat(queue_path.c_str(), &queue) == 0) {
    impl_->users.push_back(queue.st_uid);
    if ((queue.st_mode & S_IRGRP) != 0) groups.push_back(queue.st_gid);
  }
  for (const std::string& name : group_names) {
    if (!name.empty()) groups.push_back(group_id(name));
  }
  std::ranges::sort(groups);
  groups.erase(std::unique(groups.begin(), groups.end()), groups.end());
}

local_listener::~local_listener() = default;

socket_handle local_listener::open(const std::string& /*token*/) {
  const std::string& path = impl_->path;
  if (struct stat old{}; ::lstat(path.c_str(), &old) == 0 && !S_ISSOCK(old.st_mode)) {
    throw error("cannot listen on " + path + ": it is not a socket; move it away");
  }
  // Bind under a temporary name, so that clients see the socket only when it is ready.
  const std::string folder = path.substr(0, path.rfind('/'));
  const std::string name = "/.logchute-" + std::to_string(std::random_device()());
  const std::string draft = folder + name;
  unique_descriptor socket(new_unix_socket());
  if (socket.get() < 0 || !with_address(::bind, socket.get(), folder, name) ||
      !restrict_to(draft, impl_->groups) || ::listen(socket.get(), SOMAXCONN) != 0 ||
      std::rename(draft.c_str(), path.c_str()) != 0) {
    const std::string why = last_error();
    ::unlink(draft.c_str());
    throw error("cannot listen on " + path + ": " + why +
                "; the collector must be able to create it");
  }
  impl_->socket_file = identify(path);
  return socket.release();
}

bool local_listener::is_open() const {
  return impl_->socket_file && identify(impl_->path) == impl_->socket_file;
}

void local_listener::close() {
  if (is_open()) ::unlink(impl_->path.c_str());
  impl_->socket_file.reset();
}

local_caller local_listener::examine(socket_handle accepted) const {
  const peer other = peer_of(accepted);
  const bool admitted =
      std::ranges::count(impl_->users, other.user) != 0 ||
      std::ranges::find_first_of(other.groups, impl_->groups) != other.groups.end();
  return {admitted ? local_caller::access::admitted : local_caller::access::refused,
          "pid " + std::to_string(other.pid)};
}

std::optional<local_connection> connect_locally(const std::string& path,
                                                const std::string& queue_path) {
  unique_descriptor socket(new_unix_socket());
  if (socket.get() < 0 || ::fcntl(socket.get(), F_SETFL, O_NONBLOCK) != 0 ||
      !with_address(::connect, socket.get(), path, "")) {
    if (errno == ENOENT || errno == ECONNREFUSED || errno == EAGAIN) return std::nullopt;
    const std::string why = last_error();
    throw error("cannot connect to " + path + ": " + why +
                "; run as the queue's owner, or join the collector's --tail-group");
  }
  const peer listener = peer_of(socket.get());
  if (!may_serve(listener, queue_path)) {
    throw error(path + " is served by user " + std::to_string(listener.user) +
                ", who may not use the queue; have it removed");
  }
  return local_connection{socket.release(), listener.pid};
}

}  // namespace logchute::platform
