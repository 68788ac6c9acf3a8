// Local connections on Windows, over a loopback port. The *address file*, at the socket's path,
// holds "logchute-door 1 PORT PROCESS TOKEN\n". It is valid only while a collector has it open for
// writing, so a port that another program took later is never trusted.
#include "shared/platform/win32.h"
// These headers must come after windows.h, which must be included with WIN32_LEAN_AND_MEAN.
#include <winsock2.h>
#include <ws2tcpip.h>

#include <sstream>
#include <utility>

#include "collector/platform/local_socket.h"
#include "collector/platform/windows_files.h"
#include "logchute/queue.h"

namespace logchute::platform {
namespace {

constexpr std::string_view address_file_heading = "logchute-door 1 ";

class loopback_socket {
 public:
  explicit loopback_socket(std::uint16_t port) {
    static WSADATA unused;
    [[maybe_unused]] static const int started = ::WSAStartup(MAKEWORD(2, 2), &unused);
    socket_ = ::WSASocketW(AF_INET, SOCK_STREAM, IPPROTO_TCP, nullptr, 0,
                           WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    if (socket_ == INVALID_SOCKET) fail("cannot make a socket");
    where_.sin_family = AF_INET;
    where_.sin_addr.s_addr = ::htonl(INADDR_LOOPBACK);
    where_.sin_port = ::htons(port);
  }
  loopback_socket(const loopback_socket&) = delete;
  loopback_socket& operator=(const loopback_socket&) = delete;
  ~loopback_socket() {
    if (socket_ != INVALID_SOCKET) ::closesocket(socket_);
  }

  // Listens on a free port, and returns its number.
  std::uint16_t listen() {
    int size = sizeof where_;
    if (::bind(socket_, address(), size) != 0 || ::listen(socket_, SOMAXCONN) != 0 ||
        ::getsockname(socket_, address(), &size) != 0) {
      fail("cannot listen on loopback");
    }
    return ::ntohs(where_.sin_port);
  }
  bool connect() { return ::connect(socket_, address(), sizeof where_) == 0; }
  SOCKET release() { return std::exchange(socket_, INVALID_SOCKET); }

 private:
  sockaddr* address() { return reinterpret_cast<sockaddr*>(&where_); }

  SOCKET socket_;
  sockaddr_in where_{};
};

unique_handle open_address_file(const std::string& path) {
  return open_shared(long_path(path), GENERIC_READ, OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT);
}

std::string text_in(HANDLE address_file, const std::string& path) {
  std::string text(256, '\0');
  text.resize(read_from(address_file, path, 0, text.data(), text.size()));
  return text;
}

bool is_being_served(HANDLE address_file) {
  return !own(::ReOpenFile(address_file, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, 0)) &&
         ::GetLastError() == ERROR_SHARING_VIOLATION;
}

// Removes an address file left by a power cut, or by a collector whose queue was deleted.
void remove_old_address_file(const std::string& path) {
  if (!identify(path)) return;
  const unique_handle old = open_address_file(path);
  if (!old && means_absent(::GetLastError())) return;
  if (const std::string text = old ? text_in(old.get(), path) : "?";
      !text.starts_with(address_file_heading) &&
      text.find_first_not_of('\0') != std::string::npos) {
    throw error("cannot listen on " + path + ": it is not a collector's; move it away");
  }
  remove_file(path);
}

}  // namespace

int local_family() { return AF_INET; }

struct local_listener::impl {
  std::string path;
  access_rules readers;
  unique_handle file;
};

void check_group(const std::string& name) { access_rules::private_file(name); }

local_listener::local_listener(const std::string& path, const std::string& queue_path,
                               const std::vector<std::string>& group_names)
    : impl_(new impl{path, access_rules::for_users_of(queue_path, group_names)}) {}

local_listener::~local_listener() = default;

socket_handle local_listener::open(const std::string& token) {
  loopback_socket socket(0);
  const std::string text = std::string(address_file_heading) + std::to_string(socket.listen()) +
                           ' ' + std::to_string(process_id()) + ' ' + token + '\n';
  close();
  remove_old_address_file(impl_->path);
  const std::wstring name = long_path(impl_->path);
  unique_handle file = own(::CreateFileW(
      name.c_str(), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE, impl_->readers.attributes(),
      CREATE_NEW, FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, nullptr));
  if (DWORD written = 0;
      !file || !::WriteFile(file.get(), text.data(), low_half(text.size()), &written, nullptr)) {
    fail("cannot listen on ", impl_->path);
  }
  impl_->file = std::move(file);
  return socket.release();
}

bool local_listener::is_open() const {
  return impl_->file &&
         identify(impl_->path) == id_of(information_of(impl_->file.get(), impl_->path));
}

void local_listener::close() { impl_->file.reset(); }

local_caller local_listener::examine(socket_handle) const {
  return {local_caller::access::must_bear_token};
}

std::optional<local_connection> connect_locally(const std::string& path,
                                                const std::string& queue_path) {
  const unique_handle address_file = open_address_file(path);
  if (!address_file) {
    const DWORD code = ::GetLastError();
    if (means_absent(code)) return {};
    throw error("cannot connect to " + path + ": " + words_for(code) +
                "; run as the queue's owner, or join the collector's --tail-group");
  }
  const std::string text = text_in(address_file.get(), path);
  if (!text.starts_with(address_file_heading) || !text.ends_with('\n') ||
      !is_being_served(address_file.get())) {
    return {};
  }
  check_made_by_user_of(queue_path, address_file.get(), path);

  local_connection made{};
  std::uint16_t port = 0;
  std::istringstream(text.substr(address_file_heading.size())) >> port >> made.process >>
      made.token;
  loopback_socket socket(port);
  // Check again after connecting: the collector may have died, and its port may have been reused.
  if (!socket.connect() || !is_being_served(address_file.get())) return {};
  made.socket = socket.release();
  return made;
}

}  // namespace logchute::platform
