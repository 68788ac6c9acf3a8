// A client's connection, local or TCP, plain or under TLS, whose calls block. The commands use it
// to reach a collector, and the forwarders to reach a backend.
#pragma once

#include <boost/system/error_code.hpp>
#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "collector/net/access.h"
#include "collector/platform/local_socket.h"

namespace logchute {

using boost::system::error_code;

// The PEM files that a TLS client needs.
struct client_certificates {
  std::string authorities_file;    // the issuers to trust; empty for the system's
  std::string authorities_option;  // the flag that names that file, for error messages
  std::string certificate_file;    // empty unless the client has a certificate of its own
  std::string key_file;            // empty if the key is in certificate_file
};

// Network failures are returned, so that each caller can say what they mean for its protocol. A
// call that waits for `timeout` without progress returns timeout_error(). Only one thread at a time
// may use a client.
class blocking_client {
 public:
  using duration = std::chrono::nanoseconds;

  // During a wait, while_silent() is called about twice a second. If it throws, the client may
  // only be destroyed.
  explicit blocking_client(
      client_certificates certificates, std::function<void()> while_silent = [] {});
  ~blocking_client();

  // Reads the certificate files, unless they are already loaded. Throws logchute::error.
  void load_certificates();
  // Closes the connection. The next connection loads the certificates again, in case they were
  // renewed.
  void close_and_unload_certificates();

  // Finds the IP addresses that connect() then tries in turn.
  error_code resolve(const address& where);
  error_code connect(duration timeout);
  // Takes over a local socket that is already connected.
  void adopt(const platform::local_connection& connected);
  // Says that the connection now leads to `host`, through a proxy. start_tls() then checks the
  // certificate against that host, and not against the one that was resolved.
  void set_tunnel_end(const std::string& host);
  // Throws logchute::error if the peer's certificate is not trusted. `peer` is for the message.
  error_code start_tls(const std::string& peer, duration timeout);

  error_code write(std::string_view bytes, duration timeout);
  // Shrinks `space` to the bytes that were read.
  error_code read_some(std::span<char>& space, duration timeout);
  // Tells the peer that nothing more will be written, and waits. If the peer closes normally, the
  // result satisfies is_closed_by_peer(). If the peer sends data instead, the result is no error.
  error_code shut_down(duration timeout);
  void close();

  // Makes the current wait and all later ones fail at once. Any thread may call it.
  void interrupt();

  [[nodiscard]] bool is_open() const;
  // These two describe the last successful connect().
  [[nodiscard]] bool is_loopback() const;
  [[nodiscard]] duration round_trip() const;

 private:
  struct impl;
  std::unique_ptr<impl> impl_;
};

error_code timeout_error();
inline bool is_timeout(error_code code) { return code == timeout_error(); }
bool is_tls_failure(error_code code);
// Whether the failure only means that the peer closed the connection.
bool is_closed_by_peer(error_code code);

}  // namespace logchute
