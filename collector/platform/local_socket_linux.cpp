#include "collector/platform/local_socket.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <grp.h>
#include <linux/sockios.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <random>
#include <system_error>
#include <utility>

#include "collector/stream/number.h"
#include "logchute/queue.h"
#include "shared/platform/platform.h"
#include "shared/util/bytes.h"

namespace logchute::platform {
namespace {

constexpr int most_unsent = 16 * KiB;  // 13 ms of a 10 Mbit/s link

class descriptor {
 public:
  explicit descriptor(int number) : number_(number) {}
  descriptor(const descriptor&) = delete;
  descriptor& operator=(const descriptor&) = delete;
  ~descriptor() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

std::string last_error() { return std::generic_category().message(errno); }

void set_option(int socket, int level, int name, int value) {
  setsockopt(socket, level, name, &value, sizeof value);  // each is only an improvement
}

// Enough to keep the link full, with room to grow. Left to itself, TCP would also fill the queue in
// front of a slow link, where nothing can overtake, and then stall on the packets that it lost.
int window_for(const tcp_info& link) {
  const double on_the_wire = static_cast<double>(link.tcpi_delivery_rate) * link.tcpi_min_rtt / 1e6;
  const double least = std::max<double>(2 * most_unsent, 2 * link.tcpi_snd_mss);
  return static_cast<int>(std::min<double>(least + 3 * on_the_wire, GiB));
}

// Calls bind() or connect(). An address holds only 107 bytes, so a longer path is reached through
// a descriptor of its start, `anchor`, followed by `rest`.
bool with_address(int (*call)(int, const sockaddr*, socklen_t), int socket,
                  const std::string& anchor, const std::string& rest) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string path = anchor + rest;
  std::optional<descriptor> shortcut;
  if (path.size() >= sizeof address.sun_path) {
    if (shortcut.emplace(open(anchor.c_str(), O_PATH | O_CLOEXEC)).get() < 0) return false;
    path = fmt::format("/proc/self/fd/{}{}", shortcut->get(), rest);
  }
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return call(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

gid_t group_named(const std::string& name) {
  std::vector<char> space(MiB);  // for the list of members
  group entry{};
  group* found = nullptr;
  getgrnam_r(name.c_str(), &entry, space.data(), space.size(), &found);
  if (found != nullptr) return found->gr_gid;
  if (const auto number = to_number<gid_t>(name)) return *number;
  throw error(fmt::format("there is no group \"{}\"; create it, or give its number", name));
}

// The mode keeps most strangers from connecting at all. It can name only one group, and only one
// that this user is in; otherwise local_access::admits() alone decides.
bool restrict_to(const std::string& path, const std::vector<std::uint32_t>& groups) {
  if (groups.empty()) return chmod(path.c_str(), 0600) == 0;
  const bool one_group = groups.size() == 1 && lchown(path.c_str(), -1, groups[0]) == 0;
  return chmod(path.c_str(), one_group ? 0660 : 0666) == 0;
}

// Anyone can put a socket in a shared folder, and even a queue under this user's name for one.
bool may_serve(const peer& listener, const std::string& queue_path) {
  if (listener.user == geteuid() || listener.user == 0) return true;
  struct stat queue {};
  if (lstat(queue_path.c_str(), &queue) != 0) return false;
  if (queue_path.starts_with(queue_path_prefix()) && queue.st_uid != geteuid()) return false;
  return listener.user == queue.st_uid ||
         ((queue.st_mode & S_IWGRP) != 0 && std::ranges::count(listener.groups, queue.st_gid) != 0);
}

}  // namespace

peer peer_of(socket_handle socket) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) return {};
  peer result{static_cast<std::uint32_t>(credentials.pid), credentials.uid};

  size = 0;
  getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, nullptr, &size);  // fails, and gives the size
  result.groups.resize(size / sizeof(gid_t));
  if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, result.groups.data(), &size) != 0) {
    result.groups.clear();
  }
  result.groups.push_back(credentials.gid);
  return result;
}

local_access::local_access(const std::string& queue_path,
                           const std::vector<std::string>& group_names)
    : users_{geteuid(), 0} {
  if (struct stat queue{}; lstat(queue_path.c_str(), &queue) == 0) {
    users_.push_back(queue.st_uid);
    if ((queue.st_mode & S_IRGRP) != 0) groups_.push_back(queue.st_gid);
  }
  for (const std::string& name : group_names) {
    if (!name.empty()) groups_.push_back(group_named(name));
  }
  std::ranges::sort(groups_);
  groups_.erase(std::unique(groups_.begin(), groups_.end()), groups_.end());
}

bool local_access::admits(const peer& other) const {
  return std::ranges::count(users_, other.user) != 0 ||
         std::ranges::find_first_of(other.groups, groups_) != other.groups.end();
}

int local_family() { return AF_UNIX; }

socket_handle listen_locally(const std::string& path, const local_access& access) {
  if (struct stat old{}; lstat(path.c_str(), &old) == 0 && !S_ISSOCK(old.st_mode)) {
    throw error(fmt::format("cannot listen on {}: it is not a socket; move it away", path));
  }
  // It gets its name only once it has its mode and listens.
  const std::string folder = std::filesystem::path(path).parent_path();
  const std::string name = fmt::format("/.logchute-{:08x}", std::random_device()());
  const std::string draft = folder + name;
  descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (socket.get() < 0 || !with_address(bind, socket.get(), folder, name) ||
      !restrict_to(draft, access.groups()) || listen(socket.get(), SOMAXCONN) != 0 ||
      rename(draft.c_str(), path.c_str()) != 0) {
    const std::string why = last_error();
    unlink(draft.c_str());
    throw error(
        fmt::format("cannot listen on {}: {}; the collector must be able to create it", path, why));
  }
  return socket.release();
}

void remove_socket(const std::string& path) { unlink(path.c_str()); }

std::optional<socket_handle> connect_locally(const std::string& path,
                                             const std::string& queue_path) {
  descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (socket.get() < 0 || !with_address(connect, socket.get(), path, "")) {
    if (errno == ENOENT || errno == ECONNREFUSED || errno == EAGAIN) return std::nullopt;
    throw error(fmt::format(
        "cannot connect to {}: {}; run as the queue's owner, or join the collector's --tail-group",
        path, last_error()));
  }
  if (const peer listener = peer_of(socket.get()); !may_serve(listener, queue_path)) {
    throw error(fmt::format("{} is served by user {}, who may not use the queue; have it removed",
                            path, listener.user));
  }
  return socket.release();
}

void tune_for_priority(socket_handle socket, std::chrono::milliseconds silence) {
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, most_unsent);
  set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, static_cast<int>(silence.count()));
}

std::size_t send_room(socket_handle socket, bool tcp) {
  int limit = 0;
  if (tcp) {
    tcp_info link{};
    socklen_t size = sizeof link;
    getsockopt(socket, IPPROTO_TCP, TCP_INFO, &link, &size);
    const int window = window_for(link);
    set_option(socket, SOL_SOCKET, SO_SNDBUF, window / 2);  // the kernel doubles it
    const std::int64_t may_fly = std::int64_t{link.tcpi_snd_cwnd} * link.tcpi_snd_mss;
    limit = static_cast<int>(std::min<std::int64_t>(window, may_fly + most_unsent));
  } else {
    socklen_t size = sizeof limit;
    getsockopt(socket, SOL_SOCKET, SO_SNDBUF, &limit, &size);
  }
  int queued = 0;
  ioctl(socket, SIOCOUTQ, &queued);
  return std::max(limit - limit / 8 - queued, 0);  // the kernel's bookkeeping takes a share
}

void keep_from_children(socket_handle socket) { fcntl(socket, F_SETFD, FD_CLOEXEC); }

bool allow_descriptors(long count) {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return false;
  if (limit.rlim_cur >= static_cast<rlim_t>(count)) return true;
  limit.rlim_cur = count;
  return setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

}  // namespace logchute::platform
